//===- SupervisedJob.h - Ends a job's processes with the job --------------===//
//
// Only an ancestor can find all the orphans of a killed process. So the process
// that the user started only waits and forwards signals. Its child is a reaper
// (see Reaper.h), whose own child does the job. If the first process or the job
// is killed, the reaper ends all remaining processes.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_WORKLOAD_SUPERVISEDJOB_H
#define ZBRS_WORKLOAD_SUPERVISEDJOB_H

#include "zbrs/Support/LLVM.h"

#include <optional>

namespace zbrs {

/// Forks, so call it before starting any thread. Returns nullopt in the process
/// that is to do the job. In the calling process, waits for the job to end and
/// returns its wait status.
Expected<std::optional<int>> forkSupervisedJob();

} // namespace zbrs

#endif // ZBRS_WORKLOAD_SUPERVISEDJOB_H
