//===- Launch.h - Checks that the target can be traced --------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_LAUNCH_H
#define ZBRS_LIB_SOFTSAMPLE_LAUNCH_H

#include "zbrs/SoftSample/SoftSample.h"

namespace zbrs {

Error checkSchedStat();

/// Checks that ptrace works on \p Targets, and returns the pids that it names,
/// untraced.
Expected<std::vector<pid_t>> checkTraceable(const TraceTarget &Targets);

/// Starts \p Program with the calling thread as tracer of all its processes.
/// Returns with the program stopped before its first instruction.
Error launchTraced(Workload &Program);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_LAUNCH_H
