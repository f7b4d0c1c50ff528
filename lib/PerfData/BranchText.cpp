//===- BranchText.cpp - Branch entries as 'perf script' spells them -------===//

#include "zbrs/PerfData/BranchText.h"

#include "zbrs/Support/Digits.h"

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
  if (Text.size() < 2 || Text[0] != '0' || llvm::toLower(Text[1]) != 'x')
    return false;
  Text = Text.drop_front(2);
  return true;
}

std::optional<uint64_t> consumeHex(StringRef &Text) {
  consumeHexPrefix(Text);
  uint64_t Value;
  return consumeDigits<16>(Text, Value) ? std::optional(Value) : std::nullopt;
}

/// Takes "0xADDRESS/" or "0xADDRESS(FILE)/", in which newer perf has a space. A
/// name may hold ")/" too, so it ends only where \p StartsNextField accepts
/// what follows.
static bool consumeEnd(StringRef &Text, RuntimeAddress &Address,
                       StringRef &File, bool (*StartsNextField)(StringRef)) {
  std::optional<uint64_t> Value = consumeHex(Text);
  if (!Value)
    return false;
  Address = RuntimeAddress(*Value);
  if (consumeLetter(Text, '/'))
    return true;
  consumeLetter(Text, ' ');
  if (!consumeLetter(Text, '('))
    return false;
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
  consumeLetter(Text, '-');
  for (size_t I = 0; I < Names.size(); ++I)
    if (consumeLetter(Text, Names[I]))
      Flags |= Bits.begin()[I];
  return Text.size() != Before && consumeLetter(Text, '/');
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

[[gnu::flatten]] std::optional<SpelledBranch> consumeBranch(StringRef &Line) {
  StringRef Text = Line; // A copy stays in registers.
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
      !consumeDigits<10>(Text, Cycles))
    return std::nullopt;
  Flags |= (Cycles & UINT16_MAX) << CyclesShift;

  size_t Size = 0;
  while (Size < Text.size() && !llvm::isSpace(Text[Size]))
    ++Size;
  StringRef Rest = Text.take_front(Size);
  Line = Text.drop_front(Size);
  if (!Rest.empty() && !consumeLetter(Rest, '/'))
    return std::nullopt;
  if (Rest.empty())
    return Branch;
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
