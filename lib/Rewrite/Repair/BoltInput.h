//===- BoltInput.h - Adjusts the copy that llvm-bolt gets -----------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_BOLTINPUT_H
#define ZBRS_LIB_REWRITE_REPAIR_BOLTINPUT_H

#include "ElfImage.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// The prefix of the symbols that mark functions for llvm-bolt to skip.
/// llvm-bolt tries every pattern of --skip-funcs on every function, so one
/// pattern for this prefix is much faster than a list of names.
constexpr StringRef SkipMarkPrefix = "__zbrs_skip_";

/// Hides or changes, in a \p Copy of the input, what llvm-bolt would mishandle.
Error adjustInput(const Binary &Program, ElfImage &Copy);

/// Makes \p Call direct, as a linker's relaxation does. llvm-bolt has no pass
/// for that.
void relax(const GotCall &Call, ElfImage &Copy);

/// Adds a symbol that starts with SkipMarkPrefix to each of \p Skipped.
Error markSkipped(const Binary &Program, std::span<const FunctionId> Skipped,
                  ElfImage &Copy);

/// llvm-bolt refuses to instrument a file with AArch64's BTI property, as its
/// added code has no bti instructions. Without the property, none are needed.
void clearBtiProperty(ElfImage &Copy);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_BOLTINPUT_H
