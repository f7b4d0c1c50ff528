//===- Launch.h - Sees that the target can be traced ----------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_LAUNCH_H
#define ZBRS_LIB_SOFTSAMPLE_LAUNCH_H

#include "zbrs/SoftSample/SoftSample.h"

namespace zbrs {

Error checkSchedStat();

/// Returns the ids of the processes to record, which stay untraced.
Expected<std::vector<pid_t>> checkTraceable(const TraceTarget &Targets);

/// Makes the calling thread the tracer of \p Program and all that it starts,
/// and leaves it stopped before the first instruction of its command.
Error launchTraced(Workload &Program);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_LAUNCH_H
