//===- Rulebook.h - Finds the semantics of an instruction -----------------===//

#ifndef ZBRS_LIB_INTERPRET_RULEBOOK_H
#define ZBRS_LIB_INTERPRET_RULEBOOK_H

#include "Semantics.h"

#include <Zydis/Zydis.h>

namespace zbrs::x86 {

/// At most one of the first two is set.
struct Rules {
  const IntegerRule *Integer = nullptr;
  const VectorRule *Vector = nullptr;
  const VectorRule *Evex = nullptr;
};

Rules findRules(ZydisMnemonic Mnemonic);

/// Whether all that the instruction changes is among its operands and flags, so
/// that a run can go on past it even if it is not modelled.
bool hasBoundedEffects(const ZydisDecodedInstruction &Info);

/// Zydis 4.0 decodes these in any mode, though they fault on other processors.
bool isForXeonPhi(const ZydisDecodedInstruction &Info);

bool hasNoEffect(const ZydisDecodedInstruction &Info);

/// Whether the instruction faults on a memory operand that is not aligned.
bool needsAlignment(const ZydisDecodedInstruction &Info, unsigned AccessSize);

} // namespace zbrs::x86

#endif // ZBRS_LIB_INTERPRET_RULEBOOK_H
