//===- JumpTables.h - Finds jump tables by their relocations --------------===//
//
// The CFGs of lib/Binary have only the tables whose indirect jump BOLT
// recognises. The proof needs all tables, whatever code uses them.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_PINS_JUMPTABLES_H
#define ZBRS_LIB_REWRITE_PINS_JUMPTABLES_H

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// Whether \p Address lies in \p Member or one of its fragments. The end of a
/// fragment counts, as the table entry of an unreachable case may point there.
bool isInSameFunction(const Binary &Program, FunctionId Member,
                      LinkAddress Address);

/// Finds the tables from the Pointers and TableUses of \p References.
std::vector<JumpTable> findJumpTables(const Binary &Program,
                                      const CodeReferences &References);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_PINS_JUMPTABLES_H
