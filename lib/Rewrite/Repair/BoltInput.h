//===- BoltInput.h - Adjusts the copy that llvm-bolt gets -----------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_BOLTINPUT_H
#define ZBRS_LIB_REWRITE_REPAIR_BOLTINPUT_H

#include "ElfImage.h"

#include "zbrs/Binary/Binary.h"

namespace zbrs {

/// Starts the name of each symbol that marks a function as one to skip.
/// llvm-bolt tries every pattern of --skip-funcs on every function, so it is
/// given just one, which matches these.
constexpr StringRef SkipMarkPrefix = "__zbrs_skip_";

/// Changes, in a copy of \p Program's file, what llvm-bolt would trip on.
Error adjustInput(const Binary &Program, ElfImage &Copy);

/// Adds a mark to each of \p Skipped.
Error markSkipped(const Binary &Program, std::span<const FunctionId> Skipped,
                  ElfImage &Copy);

/// llvm-bolt refuses to instrument a file that has AArch64's BTI property, as
/// its counters lack the landing instructions. Without it, none is demanded.
void clearBtiProperty(ElfImage &Copy);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_BOLTINPUT_H
