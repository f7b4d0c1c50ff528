//===- SoftSample.h - Branch stacks without a PMU -------------------------===//

#ifndef ZBRS_SOFTSAMPLE_SOFTSAMPLE_H
#define ZBRS_SOFTSAMPLE_SOFTSAMPLE_H

#include "zbrs/PerfData/Writer.h"
#include "zbrs/Record/Monitor.h"
#include "zbrs/Record/Workload.h"

namespace zbrs {

struct SoftOptions {
  /// The most entries that fit in a record, to a round number.
  static constexpr unsigned MaxDepth = 2048;
  static constexpr unsigned MaxFrequency = 10'000;

  unsigned Depth = 16;
  /// Stacks for each second of a thread's CPU time.
  unsigned Frequency = 1000;
  /// Instead of sampling, put each taken branch in exactly one stack.
  bool EveryBranch = false;
  /// With EveryBranch, begin each program at its entry point.
  bool SkipLoader = false;

  uint64_t periodInNanoseconds() const { return 1'000'000'000 / Frequency; }
};

struct SoftResult {
  uint64_t Branches = 0;
  /// The path of the program in whose processes most branches were recorded.
  std::string BusiestProgram;
  std::vector<Diagnostic> Warnings;
};

/// The event that a Writer needs for the stacks of traceWorkload().
perf::EventDescription describeSoftEvent(const SoftOptions &Options);

/// Releases \p Program under ptrace, and leaves it stopped before the first
/// instruction of its command.
Error launchTraced(Workload &Program);

/// Records \p Program, fresh from launchTraced(), and all that it starts. When
/// it ends, any descendants run on untraced. If \p Out fails or \p Watch calls
/// a halt, all run on untraced, and this returns at once.
Expected<SoftResult> traceWorkload(Workload &Program,
                                   const SoftOptions &Options,
                                   perf::Writer &Out, Monitor &Watch);

} // namespace zbrs

#endif // ZBRS_SOFTSAMPLE_SOFTSAMPLE_H
