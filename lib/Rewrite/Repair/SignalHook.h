//===- SignalHook.h - Writes the counters when a signal kills -------------===//
//
// A program without a handler dies of SIGTERM or SIGINT, and its counts would
// be lost. The handler added here writes the counts, restores the previous
// action, and raises the signal again. So the handlers of all instrumented
// binaries in a process run in turn.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_SIGNALHOOK_H
#define ZBRS_LIB_REWRITE_REPAIR_SIGNALHOOK_H

#include "ElfImage.h"

namespace zbrs {

/// Adds a segment with code that installs the handler and goes on to \p Start.
/// The handler calls \p Finish. Returns the address of that code, or nothing if
/// \p Image is not for this processor or has no program header to spare.
Expected<std::optional<LinkAddress>>
addSignalHook(ElfImage &Image, LinkAddress Start, LinkAddress Finish);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_SIGNALHOOK_H
