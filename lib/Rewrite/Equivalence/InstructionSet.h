//===- InstructionSet.h - The rewrites that leave an instruction the same -===//
//
// Two instructions are the same if they have the same bytes, but for the
// addresses in them, or if they differ by one of these:
//
//   x86-64   another encoding of the same assembly, such as a shorter one
//            a branch or a return without prefixes that have no effect
//   AArch64  adr, and adrp with add
//            a veneer through x16, and b
//   both     a conditional branch with the opposite condition
//
// CodeWalker adds the rewrites that span instructions.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_INSTRUCTIONSET_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_INSTRUCTIONSET_H

#include "zbrs/Disasm/Decoder.h"
#include "zbrs/Elf/Relocations.h"

namespace zbrs {

/// One instruction, or a sequence that acts as one, such as a veneer.
struct Step {
  LinkAddress Address;
  LinkAddress Operand; ///< As Instruction::Operand.
  Bytes Code;          ///< Empty if there is no instruction at Address.
  TransferKind Kind = TransferKind::Trap;
  bool IsNop = false;

  LinkAddress end() const { return Address + Code.size(); }
};

/// An address that the input computes, and its counterpart in the output.
struct AddressPair {
  LinkAddress Old;
  LinkAddress New;
  /// The bits of New that are known. AArch64 builds an address in two parts.
  uint64_t Mask = UINT64_MAX;
};

/// The conditions under which two instructions are equivalent.
struct Match {
  /// The operands that must lead to the same object. The targets of direct
  /// branches are not listed.
  llvm::SmallVector<AddressPair, 2> Addresses;
  bool IsInverted = false; ///< The new branch is taken when the old one is not.
  /// The bytes of new code matched, which may be a sequence such as adrp and
  /// add.
  size_t NewSize = 0;
};

class InstructionSet {
public:
  static std::unique_ptr<InstructionSet> create(Architecture Arch);
  virtual ~InstructionSet() = default;

  virtual Step read(Bytes Code, LinkAddress Address) = 0;

  /// Returns nothing unless \p Old and \p New differ only by a rewrite listed
  /// at the top of this file. \p Applied has the entries of
  /// CodeReferences::InCode for \p Old, and \p AfterNew is the code that
  /// follows \p New.
  virtual std::optional<Match> match(const Step &Old, const Step &New,
                                     std::span<const Relocation> Applied,
                                     Bytes AfterNew) = 0;

  /// Whether the conditional \p Branch has no side effect, unlike x86's loop.
  virtual bool isPure(const Step &Branch) const = 0;
};

std::unique_ptr<InstructionSet> makeX86InstructionSet();
std::unique_ptr<InstructionSet> makeAArch64InstructionSet();

inline std::unique_ptr<InstructionSet>
InstructionSet::create(Architecture Arch) {
  return Arch == Architecture::X86 ? makeX86InstructionSet()
                                   : makeAArch64InstructionSet();
}

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_INSTRUCTIONSET_H
