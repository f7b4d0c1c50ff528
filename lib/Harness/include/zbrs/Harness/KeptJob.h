//===- KeptJob.h - Ends a job's processes with the job --------------------===//
//
// Only an ancestor can find all the processes that a killed one leaves. So the
// process that the user has started only waits, and passes signals on. Its
// child is a keeper, whose child does the job. If either of the two is killed,
// the keeper ends all that is left.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_HARNESS_KEPTJOB_H
#define ZBRS_HARNESS_KEPTJOB_H

#include "zbrs/Support/LLVM.h"

#include <optional>

namespace zbrs {

/// Forks, so no thread may have been started. Returns nothing in the process
/// that is to do the job. In the caller's own, returns the wait status of that
/// one, once it has ended.
Expected<std::optional<int>> forkKeptJob();

} // namespace zbrs

#endif // ZBRS_HARNESS_KEPTJOB_H
