//===- Checks.h - The parts of the proof ----------------------------------===//
//
// Each check notes in the CodeWalker the differences that pinning a function
// can avoid, and returns any other difference as an error.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_CHECKS_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_CHECKS_H

#include "CodeWalker.h"

namespace zbrs {

/// Compares the code that has not moved. With \p OnlyForEntries, checks only
/// the functions that may refer to the middle of another, or jump to its old
/// entry.
void checkRetainedCode(CodeWalker &Walker, bool OnlyForEntries);

/// Checks each pointer to code: in data, in the loader's tables, and in the ELF
/// header. \p Dynamic holds the output's dynamic relocations. With
/// \p MayChangeStartUp, the entry point, DT_INIT and DT_FINI may differ.
Error checkPointers(CodeWalker &Walker, std::span<const Relocation> Dynamic,
                    bool MayChangeStartUp);

/// Compares the data byte by byte, except for pointers and jump tables.
Error checkData(CodeWalker &Walker, std::span<const Relocation> Dynamic);

/// Compares the exception tables and the unwind rules of old and new code.
/// CodeWalker::finish() must have been called.
Error checkUnwinding(CodeWalker &Walker);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_CHECKS_H
