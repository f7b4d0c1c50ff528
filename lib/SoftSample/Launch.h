//===- Launch.h - Puts the target under ptrace ----------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_LAUNCH_H
#define ZBRS_LIB_SOFTSAMPLE_LAUNCH_H

#include "zbrs/SoftSample/SoftSample.h"

namespace zbrs {

/// Makes the calling thread the tracer of \p Targets, and releases their
/// program. Returns the threads that were attached to, which have not been
/// stopped. With none, the program is stopped before its first instruction.
Expected<std::vector<perf::TaskId>> seizeTarget(const TraceTarget &Targets,
                                                const SoftOptions &Options);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_LAUNCH_H
