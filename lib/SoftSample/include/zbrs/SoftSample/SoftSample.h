//===- SoftSample.h - Branch stacks without a PMU -------------------------===//

#ifndef ZBRS_SOFTSAMPLE_SOFTSAMPLE_H
#define ZBRS_SOFTSAMPLE_SOFTSAMPLE_H

#include "zbrs/Collect/Monitor.h"
#include "zbrs/Collect/Workload.h"
#include "zbrs/PerfData/Writer.h"
#include "zbrs/SoftSample/Novelty.h"

namespace zbrs {

struct SoftOptions {
  /// The most entries that fit in a record, to a round number.
  static constexpr unsigned MaxDepth = 2048;
  static constexpr unsigned MaxFrequency = 10'000;

  static constexpr unsigned DefaultDepth = 256;
  static constexpr uint64_t DefaultWindow = 35'000;
  static constexpr unsigned DefaultOverhead = 25;
  /// For processes that were running already, which may be serving requests.
  static constexpr unsigned DefaultAttachedOverhead = 5;
  static constexpr uint64_t TrainingWindow = 100'000;
  static constexpr unsigned TrainingOverhead = 400;
  static constexpr unsigned DefaultStepDepth = 16;
  static constexpr unsigned DefaultStepFrequency = 1000;

  /// Interpret ahead of the thread (soft), rather than follow it (step).
  bool Interprets = true;
  unsigned Depth = DefaultDepth;
  /// The modelled time that a tick looks ahead, in quick instructions. With 0,
  /// a tick gives one stack.
  uint64_t Window = DefaultWindow;
  /// The budget, in percent of the program's CPU time.
  unsigned Overhead = DefaultOverhead;
  /// Ticks for each second of a thread's CPU time, in place of the budget.
  std::optional<unsigned> Frequency;
  /// For training: the rate follows this, and Overhead is only a cap. Each
  /// sample then has a weight, which perf2bolt would ignore.
  Novelty *Training = nullptr;
  /// Instead of sampling, put each taken branch in exactly one stack.
  bool EveryBranch = false;
  /// With EveryBranch, begin each program at its entry point.
  bool SkipLoader = false;
  /// To try, where a seccomp filter forbids it, could be fatal.
  bool MayOpenEvents = false;
  /// Without perf events, attach all the same. A tick can then cut a blocking
  /// transfer short.
  bool AllowsShortTransfers = false;

  /// Nominal, if the budget sets the rate.
  uint64_t periodInNanoseconds() const {
    return 1'000'000'000 / Frequency.value_or(DefaultStepFrequency);
  }
};

struct LookaheadSummary {
  /// The commonest comes first.
  using Tally = std::vector<std::pair<std::string, uint64_t>>;

  Tally Ends;       ///< The look-aheads, by why they ended.
  Tally Unmodelled; ///< The instructions that ended some early.
  /// A share of the program's CPU time; nothing if that was too short to tell.
  std::optional<double> Overhead;
  /// How long a tick held its thread; zero if there was none.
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

/// Fails if the soft source could not record any command. It survives a seccomp
/// filter that kills for ptrace.
Error trySoftSource();

/// The event that a Writer needs for the stacks of traceWorkload().
perf::EventDescription describeSoftEvent(const SoftOptions &Options);

struct TraceTarget {
  /// Held, and released here. Its end is the end of the recording.
  Workload *Program = nullptr;
  /// Running processes to record. If there are any, Program is not recorded.
  std::vector<pid_t> Pids;
};

/// Records \p Targets and all that they start, and calls \p OnStart once that
/// is sure to work. Returns when they end, \p Out fails or \p Watch calls a
/// halt. Whatever is left then runs on untraced.
Expected<SoftResult> traceWorkload(const TraceTarget &Targets,
                                   const SoftOptions &Options,
                                   perf::Writer &Out, Monitor &Watch,
                                   llvm::function_ref<void()> OnStart);

} // namespace zbrs

#endif // ZBRS_SOFTSAMPLE_SOFTSAMPLE_H
