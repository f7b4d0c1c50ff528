//===- AArch64InstructionSet.cpp - Compares AArch64 instructions ----------===//

#include "InstructionSet.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/MathExtras.h"

namespace zbrs {
namespace {

/// One instruction. The encodings are from chapter C6 of the Arm Architecture
/// Reference Manual.
struct Word {
  static constexpr uint64_t PageMask = ~uint64_t(0xfff);

  explicit Word(Bytes Code) : Bits(ByteCursor(Code).read<uint32_t>()) {}

  bool isNop() const { return Bits == 0xd503201f; }
  bool isAdr() const { return (Bits & 0x9f000000) == 0x10000000; }
  bool isAdrp() const { return (Bits & 0x9f000000) == 0x90000000; }
  bool isAddImmediate() const { return (Bits & 0xffc00000) == 0x91000000; }
  bool isBranchOnFlags() const { return (Bits & 0xff000000) == 0x54000000; }
  unsigned destination() const { return Bits & 31; }
  unsigned source() const { return Bits >> 5 & 31; }
  uint64_t immediate() const { return Bits >> 10 & 0xfff; }

  LinkAddress pageAt(LinkAddress Place) const {
    uint64_t Pages =
        llvm::SignExtend64<21>((Bits >> 5 & 0x7ffff) << 2 | (Bits >> 29 & 3));
    return LinkAddress((raw(Place) & PageMask) + (Pages << 12));
  }

  /// Returns a PC-relative instruction with its offset field cleared.
  uint32_t withoutOffset() const {
    if (isAdr() || isAdrp())
      return Bits & 0x9f00001f;
    if ((Bits & 0x7c000000) == 0x14000000) // b, bl
      return Bits & 0xfc000000;
    if ((Bits & 0x7e000000) == 0x36000000) // tbz, tbnz
      return Bits & 0xfff8001f;
    return Bits & 0xff00001f; // b.cond, cbz, cbnz, and loads of literals
  }

  uint32_t Bits;
};

class AArch64InstructionSet final : public InstructionSet {
public:
  Step read(Bytes Code, LinkAddress Address) override;
  std::optional<Match> match(const Step &Old, const Step &New,
                             std::span<const Relocation> Applied,
                             Bytes AfterNew) override;
  bool isPure(const Step &) const override { return true; }

private:
  Decoder Decode{Architecture::AArch64};
};

} // namespace

/// Returns the address that an adrp at \p Place and an add put in \p Register.
static std::optional<LinkAddress>
readPageAndOffset(Word Page, Word Add, LinkAddress Place, unsigned Register) {
  if (!Page.isAdrp() || !Add.isAddImmediate() ||
      !llvm::all_equal(
          {Register, Page.destination(), Add.source(), Add.destination()}))
    return std::nullopt;
  return Page.pageAt(Place) + Add.immediate();
}

Step AArch64InstructionSet::read(Bytes Code, LinkAddress Address) {
  // Read a veneer (adrp, add, br x16) as one direct jump. The calling
  // convention lets any branch to a function overwrite x16.
  constexpr uint32_t BranchToX16 = 0xd61f0200;
  if (Code.size() >= 12 && Word(Code.subspan(8)).Bits == BranchToX16)
    if (auto Target =
            readPageAndOffset(Word(Code), Word(Code.subspan(4)), Address, 16))
      return {Address, *Target, Code.first(12), TransferKind::Jump};
  std::optional<Instruction> Inst = Decode.decode(Code, raw(Address));
  if (!Inst)
    return {Address};
  return {Address, LinkAddress(Inst->Operand), Code.first(4), Inst->Kind,
          Word(Code).isNop()};
}

/// Compares instructions whose PC-relative operand gives a whole address.
static bool matchRelative(const Step &Old, const Step &New, Bytes AfterNew,
                          Match &Result) {
  Word Was(Old.Code), Is(New.Code);
  if (Was.isAdr())
    if (auto Address = readPageAndOffset(Is, Word(AfterNew), New.Address,
                                         Was.destination())) {
      Result.Addresses.push_back({Old.Operand, *Address});
      Result.NewSize = 8;
      return true;
    }
  if (!raw(New.Operand) || Old.Code.size() != New.Code.size())
    return false;
  if (!isDirect(Old.Kind))
    Result.Addresses.push_back({Old.Operand, New.Operand});
  uint32_t Changed = Was.withoutOffset() ^ Is.withoutOffset();
  // Bit 24 inverts cbz and tbz, and bit 0 inverts b.cond, except for the
  // conditions 14 and 15, which both mean "always".
  uint32_t Inverter = !Was.isBranchOnFlags() ? 1 << 24 : (Was.Bits & 14) != 14;
  Result.IsInverted =
      Old.Kind == TransferKind::Conditional && Changed && Changed == Inverter;
  return !Changed || Result.IsInverted;
}

/// Compares instructions that hold no address, or only its page or low 12 bits.
static bool matchParts(const Step &Old, const Step &New,
                       std::span<const Relocation> Applied, Match &Result) {
  using namespace llvm::ELF;
  Word Was(Old.Code), Is(New.Code);
  // A GOT relocation names the symbol, but the instruction holds the symbol's
  // address only if the linker has relaxed the load. So the code below tests
  // the instruction's operand against Target.
  const Relocation *Entry = Applied.empty() ? nullptr : &Applied.front();
  LinkAddress Target = Entry ? Entry->target() : LinkAddress();
  if (Was.isAdrp()) {
    LinkAddress Page = Was.pageAt(Old.Address);
    if (Entry && raw(Page) == (raw(Target) & Word::PageMask))
      Result.Addresses.push_back(
          {Target, Is.pageAt(New.Address), Word::PageMask});
    else if (Page != Is.pageAt(New.Address))
      return false;
    return Is.isAdrp() && Was.destination() == Is.destination();
  }
  if (Entry && Was.isAddImmediate() &&
      Was.immediate() == (raw(Target) & ~Word::PageMask)) {
    Result.Addresses.push_back(
        {Target, LinkAddress(Is.immediate()), ~Word::PageMask});
    return !((Was.Bits ^ Is.Bits) & ~(0xfff << 10));
  }
  if (Entry && Entry->Form != Relocation::Kind::GotLoad)
    Result.Addresses.push_back({Target, Target});
  return Was.Bits == Is.Bits;
}

std::optional<Match>
AArch64InstructionSet::match(const Step &Old, const Step &New,
                             std::span<const Relocation> Applied,
                             Bytes AfterNew) {
  Match Result{.NewSize = New.Code.size()};
  // When lld relaxes an adrp to a nop, it leaves the relocation on the nop.
  if (Old.Kind != New.Kind || New.Code.empty() ||
      !(raw(Old.Operand)
            ? matchRelative(Old, New, AfterNew, Result)
            : matchParts(Old, New, Old.IsNop ? Applied.first(0) : Applied,
                         Result)))
    return std::nullopt;
  return Result;
}

std::unique_ptr<InstructionSet> makeAArch64InstructionSet() {
  return std::make_unique<AArch64InstructionSet>();
}

} // namespace zbrs
