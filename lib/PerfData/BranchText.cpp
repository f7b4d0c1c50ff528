//===- BranchText.cpp - Branch entries as 'perf script' spells them -------===//

#include "zbrs/PerfData/BranchText.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

using perf::BranchEntry;

constexpr uint64_t InTransactionBit = 4, AbortBit = 8;
constexpr unsigned CyclesShift = 4, TypeShift = 20, NewTypeShift = 26;
constexpr StringRef WrongPathName = "SPEC_WRONG_PATH";

/// From FirstNewType on, the type field only points to a second field.
constexpr size_t FirstNewType = 15;
constexpr StringRef TypeNames[] = {
    "",       "COND",    "UNCOND", "IND",        "CALL",       "IND_CALL",
    "RET",    "SYSCALL", "SYSRET", "COND_CALL",  "COND_RET",   "ERET",
    "IRQ",    "SERROR",  "NO_TX",  "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
    "ARCH_1", "ARCH_2",  "ARCH_3", "ARCH_4",     "ARCH_5"};

static bool consumeHexPrefix(StringRef &Text) {
  return Text.consume_front("0x") || Text.consume_front("0X");
}

std::optional<uint64_t> consumeHex(StringRef &Text) {
  consumeHexPrefix(Text);
  uint64_t Value = 0;
  size_t Size = 0;
  for (; Size < Text.size(); ++Size) {
    unsigned Digit = llvm::hexDigitValue(Text[Size]);
    if (Digit >= 16)
      break;
    if (Value >> 60)
      return std::nullopt;
    Value = Value << 4 | Digit;
  }
  Text = Text.drop_front(Size);
  return Size ? std::optional(Value) : std::nullopt;
}

/// Takes "0xADDRESS/" or "0xADDRESS(FILE)/". A name may hold ")/" too, so it
/// ends only where \p StartsNextField accepts what follows.
static bool consumeEnd(StringRef &Text, RuntimeAddress &Address,
                       StringRef &File, bool (*StartsNextField)(StringRef)) {
  std::optional<uint64_t> Value = consumeHex(Text);
  if (!Value)
    return false;
  Address = RuntimeAddress(*Value);
  if (!Text.consume_front("("))
    return Text.consume_front("/");
  for (size_t End = Text.find(')'); End != StringRef::npos;
       End = Text.find(')', End + 1))
    if (StringRef Rest = Text.drop_front(End + 1);
        Rest.consume_front("/") && StartsNextField(Rest)) {
      File = Text.take_front(End);
      Text = Rest;
      return true;
    }
  return false;
}

/// Takes the letters that \p Names has, each for the bit of \p Bits at its
/// index, and the slash after them.
static bool consumeLetters(StringRef &Text, StringRef Names,
                           std::initializer_list<uint64_t> Bits,
                           uint64_t &Flags) {
  size_t Before = Text.size();
  Text.consume_front("-");
  for (size_t I = 0; I < Names.size(); ++I)
    if (Text.starts_with(Names[I])) {
      Flags |= Bits.begin()[I];
      Text = Text.drop_front();
    }
  return Text.size() != Before && Text.consume_front("/");
}

static bool consumePrediction(StringRef &Text, uint64_t &Flags) {
  return consumeLetters(Text, "MPN",
                        {BranchEntry::MispredictedBit,
                         BranchEntry::PredictedBit, BranchEntry::NotTakenBit},
                        Flags);
}

static uint64_t flagsOfType(StringRef Name) {
  uint64_t Type = llvm::find(TypeNames, Name) - TypeNames;
  if (Type == std::size(TypeNames))
    return 0;
  if (Type < FirstNewType)
    return Type << TypeShift;
  return FirstNewType << TypeShift | (Type - FirstNewType) << NewTypeShift;
}

std::optional<SpelledBranch> consumeBranch(StringRef &Text) {
  SpelledBranch Branch;
  uint64_t &Flags = Branch.Entry.Flags;
  uint64_t Cycles;
  if (!consumeEnd(Text, Branch.Entry.From, Branch.FromFile,
                  [](StringRef Next) { return consumeHexPrefix(Next); }) ||
      !consumeEnd(Text, Branch.Entry.To, Branch.ToFile,
                  [](StringRef Next) {
                    uint64_t Unused = 0;
                    return consumePrediction(Next, Unused);
                  }) ||
      !consumePrediction(Text, Flags) ||
      !consumeLetters(Text, "X", {InTransactionBit}, Flags) ||
      !consumeLetters(Text, "A", {AbortBit}, Flags) ||
      Text.consumeInteger(10, Cycles))
    return std::nullopt;
  Flags |= (Cycles & UINT16_MAX) << CyclesShift;

  StringRef Rest =
      Text.take_front(llvm::find_if(Text, llvm::isSpace) - Text.begin());
  Text = Text.drop_front(Rest.size());
  if (!Rest.empty() && !Rest.consume_front("/"))
    return std::nullopt;
  auto [Type, Later] = Rest.split('/');
  Flags |= flagsOfType(Type);
  if (Later.split('/').first == WrongPathName)
    Flags |= BranchEntry::WrongPathBit;
  return Branch;
}

void printBranch(const BranchEntry &Entry, raw_ostream &OS) {
  uint64_t Flags = Entry.Flags;
  StringRef Prediction = "-";
  if (Flags & (BranchEntry::PredictedBit | BranchEntry::MispredictedBit))
    Prediction = Flags & BranchEntry::PredictedBit ? "P" : "M";
  size_t Type = Flags >> TypeShift & 15;
  if (Type == FirstNewType)
    Type += Flags >> NewTypeShift & 15;

  OS << "0x";
  OS.write_hex(raw(Entry.From)) << "/0x";
  OS.write_hex(raw(Entry.To))
      << '/' << Prediction << (Entry.isNotTaken() ? "N/" : "/")
      << (Flags & InTransactionBit ? "X/" : "-/")
      << (Flags & AbortBit ? "A/" : "-/") << (Flags >> CyclesShift & UINT16_MAX)
      << '/' << (Type < std::size(TypeNames) ? TypeNames[Type] : "");
  if (Entry.isWrongPath())
    OS << '/' << WrongPathName;
}

} // namespace zbrs
