//===- Threads.h - Run a job on as many threads as were asked for ---------===//

#ifndef ZBRS_TOOLS_COMMON_THREADS_H
#define ZBRS_TOOLS_COMMON_THREADS_H

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <cstdint>
#include <optional>

namespace zbrs {

/// Runs \p Job in an arena of \p Wanted threads, or of one for each usable
/// core.
auto runOnThreads(std::optional<uint64_t> Wanted, auto Job) {
  int Threads = Wanted.value_or(tbb::info::default_concurrency());
  tbb::global_control Limit(tbb::global_control::max_allowed_parallelism,
                            Threads);
  return tbb::task_arena(Threads).execute(Job);
}

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_THREADS_H
