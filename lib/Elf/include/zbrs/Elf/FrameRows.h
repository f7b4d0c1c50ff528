//===- FrameRows.h - The unwind rules at each instruction -----------------===//
//
// DWARF describes a table with a row for each instruction, by a program that
// changes one rule at a time. Many programs give the same table, so two entries
// can be compared only by their rows. LLVM's UnwindTable has a map in each row,
// and another interface in each version.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_ELF_FRAMEROWS_H
#define ZBRS_ELF_FRAMEROWS_H

#include "zbrs/Elf/Unwind.h"

#include "llvm/ADT/SmallVector.h"

namespace zbrs {

/// Where the caller's value of one register is found.
struct RegisterRule {
  uint64_t Column;
  /// Of the instructions that set this kind of rule, the most general.
  uint8_t Opcode;
  int64_t Operand = 0; ///< An offset in bytes, or another column.
  StringRef Expression;

  bool operator==(const RegisterRule &) const = default;
};

struct UnwindRules {
  /// The frame's address is given by these two, or else by the expression.
  uint64_t CfaColumn = 0;
  int64_t CfaOffset = 0;
  StringRef CfaExpression;
  uint64_t ArgumentsSize = 0;  ///< What a landing pad needs to have popped.
  bool IsReturnSigned = false; ///< By AArch64's pointer authentication.
  llvm::SmallVector<RegisterRule, 8> Registers; ///< Sorted by column.

  bool operator==(const UnwindRules &) const = default;
};

/// Rules that hold from Start up to the next row.
template <typename T> struct UnwindRow {
  LinkAddress Start;
  T Rules;

  bool operator==(const UnwindRow &) const = default;
};

using FrameRow = UnwindRow<UnwindRules>;

/// Runs the instructions of \p Frame, after those of its CIE. Returns no rows
/// if one is damaged, or has a meaning that depends on its address.
std::vector<FrameRow> readRows(const Fde &Frame);

} // namespace zbrs

#endif // ZBRS_ELF_FRAMEROWS_H
