//===- Repair.h - Makes llvm-bolt's output fit to ship --------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_REPAIR_H
#define ZBRS_LIB_REWRITE_REPAIR_REPAIR_H

#include "DebugInfo.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// Fails if repairOutput() would, whatever llvm-bolt makes of \p Input.
Error checkRepairable(const ElfFile &Input);

struct RepairOptions {
  /// Null if llvm-bolt was to drop the debug information.
  const DebugInfoMask *Mask = nullptr;
  /// Taken out of the command line that llvm-bolt notes in the file, so that
  /// equal inputs give equal bytes.
  StringRef TemporaryDirectory;
  /// Instrumented code cannot be mapped, so nothing is written from a map.
  bool HasCounters = false;
};

/// Returns \p Output, which llvm-bolt made of \p Program, with all that the map
/// allows put right, in a form that can be stripped, and with a build id of its
/// own.
Expected<ElfImage> repairOutput(const Binary &Program,
                                const CodeReferences &References,
                                ElfImage Output, const MovedFunctions &Moved,
                                const RepairOptions &Options);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_REPAIR_H
