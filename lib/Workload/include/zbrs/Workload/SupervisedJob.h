//===- SupervisedJob.h - Ends a job's processes with the job --------------===//
//
// Only an ancestor can find all the processes that a killed one leaves. So the
// process that the user has started only waits, and passes signals on. Its
// child is a reaper, whose child does the job. If either of the two is killed,
// the reaper ends all that is left.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_WORKLOAD_SUPERVISEDJOB_H
#define ZBRS_WORKLOAD_SUPERVISEDJOB_H

#include "zbrs/Support/LLVM.h"

#include <optional>

namespace zbrs {

/// Forks, so no thread may have been started. Returns nothing in the process
/// that is to do the job. In the caller's own, returns the wait status of that
/// one, once it has ended.
Expected<std::optional<int>> forkSupervisedJob();

} // namespace zbrs

#endif // ZBRS_WORKLOAD_SUPERVISEDJOB_H
