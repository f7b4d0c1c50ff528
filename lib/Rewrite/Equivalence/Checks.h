//===- Checks.h - The parts of the proof ----------------------------------===//
//
// Each notes the differences that a pin can avoid in the walker, and returns
// the others as an error.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_CHECKS_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_CHECKS_H

#include "CodeWalker.h"

namespace zbrs {

/// Compares the code that has not moved, in place. With \p OnlyForEntries, it
/// skips the functions that can lead only to the start of another.
void checkRetainedCode(CodeWalker &Walker, bool OnlyForEntries);

/// Makes a claim for each pointer to code: in data, in the loader's tables, and
/// in the ELF header. With \p MayChangeStartUp, the program may start
/// elsewhere.
Error checkPointers(CodeWalker &Walker, std::span<const Relocation> Dynamic,
                    bool MayChangeStartUp);

/// Compares the rest of the data, byte by byte.
Error checkData(CodeWalker &Walker, std::span<const Relocation> Dynamic);

/// Compares the exception tables and the unwind rules, along the finished map.
Error checkUnwinding(CodeWalker &Walker);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_CHECKS_H
