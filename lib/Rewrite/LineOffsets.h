//===- LineOffsets.h - Keeps a function's place in its cache lines --------===//
//
// The speed of a tight loop can depend on its address modulo two cache lines,
// by a factor of 1.7 on Zen3. Where llvm-bolt moves a function without laying
// out its blocks, padding can keep that offset. The function's loops then run
// as fast as before, also those that training has not reached.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_LINEOFFSETS_H
#define ZBRS_LIB_REWRITE_LINEOFFSETS_H

#include "Equivalence/MovedFunctions.h"

namespace zbrs {

/// Returns the items of llvm-bolt's --pad-funcs-before that give each of
/// \p Functions its old offset. \p Output and \p Moved are from a run
/// without that flag, which aligned functions to \p Alignment.
std::vector<std::string> padToOldOffsets(const Binary &Program,
                                         std::span<const FunctionId> Functions,
                                         const ElfFile &Output,
                                         const MovedFunctions &Moved,
                                         uint64_t Alignment);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_LINEOFFSETS_H
