//===- SoftSample.h - Branch stacks without a PMU -------------------------===//

#ifndef ZBRS_SOFTSAMPLE_SOFTSAMPLE_H
#define ZBRS_SOFTSAMPLE_SOFTSAMPLE_H

#include "zbrs/Collect/Monitor.h"
#include "zbrs/Collect/Target.h"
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
  static constexpr std::chrono::microseconds TrainingWeightUnit{100};
  static constexpr unsigned ContinuousOverhead = 2;
  static constexpr uint64_t ContinuousWindow = 25'000;
  static constexpr unsigned ContinuousMaxWindows = 6;
  static constexpr size_t ContinuousCacheSize = 28 << 20;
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
  /// The branches seen so far, for the two settings below. Both also need a
  /// WeightUnit.
  Novelty *Seen = nullptr;
  /// The rate follows how many new branches are found; Overhead is only a cap.
  bool AdaptsRate = false;
  /// A look-ahead goes on for up to so many windows while it finds new
  /// branches.
  unsigned MaxWindows = 1;
  /// If set, a sample has a weight, which perf2bolt would ignore: the CPU time
  /// that it stands for, in this unit. Otherwise samples are repeated.
  std::optional<std::chrono::nanoseconds> WeightUnit;
  /// If set, the bytes of decoded code that all tracer threads may keep.
  std::optional<size_t> CacheSize;
  /// Wait a little for a thread that has gone to sleep since it was drawn. A
  /// server's may run too briefly to be stopped at any other time.
  bool AwaitsSleepers = false;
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
  /// Unless its scope is Command, Program is not recorded.
  Target Tasks;

  bool recordsProgram() const { return Tasks.Scope == Target::Kind::Command; }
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
