//===- JumpTables.h - Finds jump tables by their relocations --------------===//
//
// The graphs of lib/Binary have the tables that BOLT recognises by the code
// that jumps through them. The proof needs all tables, whatever that code looks
// like.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_PINS_JUMPTABLES_H
#define ZBRS_LIB_REWRITE_PINS_JUMPTABLES_H

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// Whether \p Address lies in a fragment of the function \p Member. A case that
/// cannot happen may point just past one.
bool isInSameFunction(const Binary &Program, FunctionId Member,
                      LinkAddress Address);

/// Goes by the Pointers and TableUses of \p References.
std::vector<JumpTable> findJumpTables(const Binary &Program,
                                      const CodeReferences &References);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_PINS_JUMPTABLES_H
