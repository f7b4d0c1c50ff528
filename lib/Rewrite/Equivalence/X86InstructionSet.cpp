//===- X86InstructionSet.cpp - Compares x86-64 instructions ---------------===//

#include "InstructionSet.h"

#include "llvm/Support/Endian.h"

#include <set>

namespace zbrs {
namespace {

class X86InstructionSet final : public InstructionSet {
public:
  Step read(Bytes Code, LinkAddress Address) override;
  std::optional<Match> match(const Step &Old, const Step &New,
                             std::span<const Relocation> Applied,
                             Bytes AfterNew) override;
  bool isPure(const Step &Branch) const override;

private:
  struct Decoded {
    std::string Prefixes; ///< Prefixes that LLVM decodes on their own.
    Instruction Inst;
    llvm::MCInst Full;
  };

  Decoded decodeInFull(const Step &Whole) const;
  std::string printAssembly(const Decoded &Form) const;
  bool haveSameAssembly(const Step &Old, const Step &New,
                        std::span<const Relocation> Applied,
                        Match &Result) const;

  Decoder Decode{Architecture::X86};
  std::vector<Instruction> Found;
};

} // namespace

constexpr StringRef LegacyPrefixes =
    "\xf0\xf2\xf3\x66\x67\x26\x2e\x36\x3e\x64\x65";

/// LLVM decodes some prefixes as instructions of their own.
static bool isLonePrefix(Bytes Code, const Instruction &Inst) {
  return Inst.Length == 1 && LegacyPrefixes.contains(Code[0]);
}

/// Returns a direct branch or a return without the prefixes that have no effect
/// on it. The sequence 66 66 48 pads a call to __tls_get_addr.
static StringRef withoutIgnoredPrefixes(const Step &Branch) {
  StringRef Code = asText(Branch.Code);
  if (Code.starts_with("\x66\x66\x48\xe8"))
    return Code.drop_front(3);
  StringRef Rest = Code.ltrim("\x2e\x3e\x67\xf2\xf3");
  // loop and jrcxz keep their prefixes, as the address size selects ecx or rcx.
  return (Rest.front() & 0xfc) == 0xe0 ? Code : Rest;
}

/// Returns the condition code of a jcc. Inverse conditions differ in bit 0.
static std::optional<unsigned> conditionOf(StringRef Code) {
  if (Code.size() == 2 && (Code[0] & 0xf0) == 0x70)
    return Code[0] & 15;
  if (Code.size() == 6 && Code[0] == 0x0f && (Code[1] & 0xf0) == 0x80)
    return Code[1] & 15;
  return std::nullopt;
}

bool X86InstructionSet::isPure(const Step &Branch) const {
  return conditionOf(withoutIgnoredPrefixes(Branch)).has_value();
}

Step X86InstructionSet::read(Bytes Code, LinkAddress Address) {
  constexpr size_t MaxLength = 15;
  // Join a prefix that LLVM decodes on its own to the instruction after it, so
  // that a jump inserted between them counts as a difference.
  for (size_t At = 0; At < std::min(Code.size(), MaxLength); ++At) {
    Found.clear();
    if (!Decode.decodeRun(Code.subspan(At), raw(Address) + At, 1, Found,
                          nullptr))
      break;
    const Instruction &Inst = Found.front();
    if (isLonePrefix(Code.subspan(At), Inst))
      continue;
    Code = Code.first(At + Inst.Length);
    size_t Opcode = 0;
    while (Opcode + 1 < Code.size() &&
           (Code[Opcode] == 0x66 || Code[Opcode] == 0x2e))
      ++Opcode;
    bool IsNop = Code[Opcode] == 0x90 ||
                 (Code[Opcode] == 0x0f && Code[Opcode + 1] == 0x1f);
    return {Address, LinkAddress(Inst.Operand), Code, Inst.Kind, IsNop};
  }
  return {Address};
}

/// Whether \p Old and \p New differ only in their RIP-relative displacement. An
/// immediate of 1, 2 or 4 bytes may follow the displacement.
static bool differInDisplacement(const Step &Old, const Step &New) {
  size_t Size = Old.Code.size();
  if (Size != New.Code.size())
    return false;
  return llvm::any_of(std::array<size_t, 4>{0, 1, 2, 4}, [&](size_t Immediate) {
    if (Size < Immediate + 6)
      return false;
    size_t At = Size - Immediate - 4;
    auto HasItThere = [&](const Step &Each) {
      return llvm::support::endian::read32le(&Each.Code[At]) ==
             uint32_t(Each.Operand - Each.end());
    };
    return HasItThere(Old) && HasItThere(New) &&
           std::ranges::equal(Old.Code.first(At), New.Code.first(At)) &&
           std::ranges::equal(Old.Code.last(Immediate),
                              New.Code.last(Immediate));
  });
}

X86InstructionSet::Decoded
X86InstructionSet::decodeInFull(const Step &Whole) const {
  Decoded Result;
  for (Bytes Rest = Whole.Code;; Rest = Rest.subspan(1)) {
    Result.Full = {};
    Result.Inst =
        *Decode.decodeInFull(Rest, raw(Whole.end()) - Rest.size(), Result.Full);
    if (!isLonePrefix(Rest, Result.Inst))
      break;
    Result.Prefixes += char(Rest[0]);
  }
  if (std::optional<unsigned> Index =
          Decode.spell(Result.Full, Result.Inst, JumpRole::Plain)
              .AddressOperand)
    Result.Full.getOperand(*Index).setImm(0);
  return Result;
}

std::string X86InstructionSet::printAssembly(const Decoded &Form) const {
  std::string Text = Decode.print(Form.Full, Form.Inst);
  // movabs, %riz and %eiz select an encoding, and do not change the meaning.
  for (StringRef Word : {"abs", ",%riz", ",%eiz"})
    if (size_t At = Text.find(Word);
        At != std::string::npos &&
        (Word != "abs" || Text.starts_with("movabs")))
      Text.erase(At, Word.size());
  return Form.Prefixes + Text;
}

/// Returns the prefixes of \p Whole that can matter though LLVM does not print
/// them, and so llvm-bolt may lose them: lock, rep, %fs, %gs and notrack.
static std::set<char> findSignificantPrefixes(const Step &Whole) {
  StringRef Code = asText(Whole.Code);
  std::set<char> Found;
  for (char Each : Code.take_front(Code.find_first_not_of(LegacyPrefixes)))
    if (StringRef("\xf0\xf2\xf3\x64\x65").contains(Each) ||
        (Each == 0x3e && Whole.Kind != TransferKind::Next))
      Found.insert(Each);
  return Found;
}

/// Whether \p Old and \p New print alike, apart from their addresses. Adds the
/// pairs of absolute addresses to \p Result, for the caller to check.
bool X86InstructionSet::haveSameAssembly(const Step &Old, const Step &New,
                                         std::span<const Relocation> Applied,
                                         Match &Result) const {
  Decoded Was = decodeInFull(Old), Is = decodeInFull(New);
  for (const Relocation &Entry : Applied)
    // Pair the operands from the end, as a short encoding may leave its
    // register operand implicit.
    for (auto [Before, After] :
         llvm::zip(llvm::reverse(Was.Full), llvm::reverse(Is.Full)))
      if (Before.isImm() && After.isImm() &&
          uint64_t(Before.getImm()) == raw(Entry.target())) {
        Result.Addresses.push_back(
            {Entry.target(), LinkAddress(After.getImm())});
        Before.setImm(0);
        After.setImm(0);
        break;
      }
  return printAssembly(Was) == printAssembly(Is) &&
         findSignificantPrefixes(Old) == findSignificantPrefixes(New);
}

static bool matchBranches(StringRef Old, StringRef New, Match &Result) {
  std::optional<unsigned> Was = conditionOf(Old), Is = conditionOf(New);
  if (Was && Is) {
    Result.IsInverted = *Was != *Is;
    return *Was / 2 == *Is / 2;
  }
  // Any other branch, such as call, xbegin, loop or jrcxz, may differ only in
  // its displacement.
  size_t Distance = Old.size() >= 5 ? 4 : 1;
  return Old.size() == New.size() &&
         Old.drop_back(Distance) == New.drop_back(Distance);
}

std::optional<Match>
X86InstructionSet::match(const Step &Old, const Step &New,
                         std::span<const Relocation> Applied, Bytes) {
  if (Old.Kind != New.Kind || New.Code.empty())
    return std::nullopt;
  Match Result{.NewSize = New.Code.size()};
  bool IsSame;
  if (isDirect(Old.Kind)) {
    IsSame = matchBranches(withoutIgnoredPrefixes(Old),
                           withoutIgnoredPrefixes(New), Result);
  } else if (Old.Kind == TransferKind::Return) {
    IsSame = withoutIgnoredPrefixes(Old) == withoutIgnoredPrefixes(New);
  } else {
    bool IsRelative = raw(Old.Operand);
    if (IsRelative)
      Result.Addresses.push_back({Old.Operand, New.Operand});
    bool MayBeAbsolute = llvm::any_of(Applied, [&](const Relocation &Entry) {
      return !IsRelative || Entry.Form == Relocation::Kind::Absolute;
    });
    IsSame = (!MayBeAbsolute &&
              (IsRelative ? differInDisplacement(Old, New)
                          : asText(Old.Code) == asText(New.Code))) ||
             haveSameAssembly(Old, New, Applied, Result);
  }
  return IsSame ? std::optional(std::move(Result)) : std::nullopt;
}

std::unique_ptr<InstructionSet> makeX86InstructionSet() {
  return std::make_unique<X86InstructionSet>();
}

} // namespace zbrs
