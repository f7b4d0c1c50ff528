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

/// An instruction, or a few that stand for one.
struct Step {
  LinkAddress Address;
  LinkAddress Operand; ///< As Instruction::Operand.
  Bytes Code;          ///< Empty if there is no instruction at Address.
  TransferKind Kind = TransferKind::Trap;
  bool IsNop = false;

  LinkAddress end() const { return Address + Code.size(); }
};

/// An address that the input makes, and the one that the output makes instead.
struct AddressPair {
  LinkAddress Old;
  LinkAddress New;
  /// The bits of New that are known. AArch64 builds an address in two parts.
  uint64_t Mask = UINT64_MAX;
};

/// Under which conditions two instructions do the same.
struct Match {
  /// The operands that must lead to the same object. The targets of direct
  /// branches are not listed.
  llvm::SmallVector<AddressPair, 2> Addresses;
  bool IsInverted = false; ///< The new branch is taken when the old one is not.
  size_t NewSize = 0;      ///< More than that of the step, for a sequence.
};

class InstructionSet {
public:
  static std::unique_ptr<InstructionSet> create(Architecture Arch);
  virtual ~InstructionSet() = default;

  /// Returns the step with which \p Code begins.
  virtual Step read(Bytes Code, LinkAddress Address) = 0;

  /// Returns nothing unless the two differ only by a rewrite in the table.
  /// \p Applied has those relocations of \p Old that CodeReferences::InCode
  /// lists, and \p AfterNew is the code that follows \p New.
  virtual std::optional<Match> match(const Step &Old, const Step &New,
                                     std::span<const Relocation> Applied,
                                     Bytes AfterNew) = 0;

  /// Whether the conditional \p Branch does nothing but branch.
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
