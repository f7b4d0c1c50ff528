//===- Lowering.h - From an instruction to an operation -------------------===//

#ifndef ZBRS_LIB_INTERPRET_LOWERING_H
#define ZBRS_LIB_INTERPRET_LOWERING_H

#include "Operation.h"

#include <Zydis/Zydis.h>
#include <optional>
#include <span>

namespace zbrs::x86 {

struct DecodedInstruction {
  ZydisDecodedInstruction Info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> AllOperands;
  /// Where the next one begins, from the start of the block.
  int32_t End;

  std::span<const ZydisDecodedOperand> operands() const {
    return {AllOperands.data(), Info.operand_count};
  }
};

/// Lowers an instruction that is no branch and does not use the stack. Returns
/// nothing if not even its outputs can be listed.
std::optional<Operation> lower(const DecodedInstruction &Inst);

/// Returns an operation that copies 64 bits.
Operation makeCopy(Slot To, Slot From, Parts Reads, Parts Writes);

/// Returns one that copies the first operand of \p Inst to \p To.
std::optional<Operation> copyFirstOperand(const DecodedInstruction &Inst,
                                          Slot To, Parts Writes);

} // namespace zbrs::x86

#endif // ZBRS_LIB_INTERPRET_LOWERING_H
