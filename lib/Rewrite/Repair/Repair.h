//===- Repair.h - Makes llvm-bolt's output fit to ship --------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_REPAIR_H
#define ZBRS_LIB_REWRITE_REPAIR_REPAIR_H

#include "DebugInfo.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// Fails if repairOutput() would fail on every output made from \p Input.
Error checkRepairable(const ElfFile &Input);

struct RepairOptions {
  /// Null if llvm-bolt was to drop the debug information.
  const DebugInfoMask *Mask = nullptr;
  /// This path is removed from the command line that llvm-bolt records in
  /// .note.bolt_info, so that equal inputs give equal bytes.
  StringRef TemporaryDirectory;
  /// Instrumented code cannot be mapped to the input, so keeps llvm-bolt's
  /// unwind tables and pointers.
  bool HasCounters = false;
};

/// Repairs the pointers, unwind tables and DWARF of \p Output, which llvm-bolt
/// made from \p Program. The result can be stripped, and has its own build id.
Expected<ElfImage> repairOutput(const Binary &Program,
                                const CodeReferences &References,
                                ElfImage Output, const MovedFunctions &Moved,
                                const RepairOptions &Options);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_REPAIR_H
