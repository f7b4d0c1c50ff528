//===- Repair.h - Makes llvm-bolt's output fit to ship --------------------===//

#ifndef ZBRS_REWRITE_REPAIR_H
#define ZBRS_REWRITE_REPAIR_H

#include "zbrs/Rewrite/DebugInfo.h"

namespace zbrs {

/// Fails if repairOutput() would, whatever llvm-bolt makes of \p Input.
Error checkRepairable(const ElfFile &Input);

/// Changes, in a copy of the input, the symbols that llvm-bolt would trip on.
void adjustSymbols(ElfImage &Copy);

struct RepairOptions {
  /// Null if llvm-bolt was to drop the debug information.
  const DebugInfoMask *Mask = nullptr;
  /// Taken out of the command line that llvm-bolt notes in the file, so that
  /// equal inputs give equal bytes.
  StringRef TemporaryDirectory;
};

/// Returns \p Output, which llvm-bolt made of \p Input, in a form that can be
/// stripped, with a build id of its own.
Expected<ElfImage> repairOutput(const ElfFile &Input, const ElfFile &Output,
                                const MovedFunctions &Moved,
                                const RepairOptions &Options);

} // namespace zbrs

#endif // ZBRS_REWRITE_REPAIR_H
