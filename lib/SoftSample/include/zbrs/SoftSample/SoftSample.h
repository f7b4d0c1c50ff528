//===- SoftSample.h - Branch stacks without a PMU -------------------------===//

#ifndef ZBRS_SOFTSAMPLE_SOFTSAMPLE_H
#define ZBRS_SOFTSAMPLE_SOFTSAMPLE_H

#include "zbrs/Collect/Monitor.h"
#include "zbrs/Collect/Workload.h"
#include "zbrs/PerfData/Writer.h"
#include "zbrs/SoftSample/Novelty.h"

namespace zbrs {

struct SoftOptions {
  /// The most branch entries that fit in a perf record, rounded down.
  static constexpr unsigned MaxDepth = 2048;
  static constexpr unsigned MaxFrequency = 10'000;

  static constexpr unsigned DefaultDepth = 256;
  static constexpr uint64_t DefaultWindow = 35'000;
  static constexpr unsigned DefaultOverhead = 25;
  /// The overhead limit when attaching, lower as the process may be in service.
  static constexpr unsigned DefaultAttachedOverhead = 5;
  static constexpr uint64_t TrainingWindow = 100'000;
  static constexpr unsigned TrainingOverhead = 400;
  static constexpr unsigned DefaultStepDepth = 16;
  static constexpr unsigned DefaultStepFrequency = 1000;

  /// Interpret ahead of the thread (soft), rather than follow it (step).
  bool Interprets = true;
  unsigned Depth = DefaultDepth;
  /// The length of a look-ahead in modelled time, whose unit is one fast
  /// instruction. With 0, each look-ahead yields a single stack.
  uint64_t Window = DefaultWindow;
  /// The allowed sampling cost, in percent of the program's CPU time.
  unsigned Overhead = DefaultOverhead;
  /// A fixed rate, in samples per CPU second of a thread. Overrides Overhead.
  std::optional<unsigned> Frequency;
  /// If set, the rate follows how many new branches are found, and Overhead is
  /// only a cap. Samples then carry weights, which perf2bolt would ignore.
  Novelty *Training = nullptr;
  /// Instead of sampling, put each taken branch in exactly one stack.
  bool EveryBranch = false;
  /// With EveryBranch, begin each program at its entry point.
  bool SkipLoader = false;
  /// Whether perf_event_open is safe to call; a seccomp filter may kill for it.
  bool MayOpenEvents = false;
  /// Attach to running processes even without perf events, although sampling
  /// can then make a blocking read or write return a partial count.
  bool AllowsShortTransfers = false;

  /// The sampling period. It is only nominal when Overhead sets the rate.
  uint64_t periodInNanoseconds() const {
    return 1'000'000'000 / Frequency.value_or(DefaultStepFrequency);
  }
};

struct LookaheadSummary {
  /// Names with their counts, the most frequent first.
  using Tally = std::vector<std::pair<std::string, uint64_t>>;

  Tally Ends;       ///< The look-aheads, by why they ended.
  Tally Unmodelled; ///< The instructions that ended look-aheads early.
  /// Sampling cost as a share of the program's CPU time; unset for a short run.
  std::optional<double> Overhead;
  /// How long a thread stayed stopped for a sample; zero if none was stopped.
  std::chrono::microseconds MedianPause{};
  std::chrono::microseconds LongestPause{};
};

struct SoftResult {
  uint64_t Branches = 0;
  /// The path of the program in whose processes most branches were recorded.
  std::string BusiestProgram;
  std::vector<Diagnostic> Warnings;
  std::optional<LookaheadSummary> Lookaheads;
};

/// Fails if the soft source cannot work here. The test runs in a child process,
/// in case a seccomp filter kills callers of ptrace.
Error trySoftSource();

/// The event that a Writer needs for the stacks of traceWorkload().
perf::EventDescription describeSoftEvent(const SoftOptions &Options);

struct TraceTarget {
  /// A command held before exec. Tracing releases it, and ends when it exits.
  Workload *Program = nullptr;
  /// Running processes to record. If there are any, Program is not recorded.
  std::vector<pid_t> Pids;
};

/// Records \p Targets and their descendants, and calls \p OnStart once tracing
/// is known to work. Returns when they exit, writing to \p Out fails or
/// \p Watch ends the recording. Surviving processes run on untraced.
Expected<SoftResult> traceWorkload(const TraceTarget &Targets,
                                   const SoftOptions &Options,
                                   perf::Writer &Out, Monitor &Watch,
                                   llvm::function_ref<void()> OnStart);

} // namespace zbrs

#endif // ZBRS_SOFTSAMPLE_SOFTSAMPLE_H
