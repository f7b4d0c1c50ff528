//===- Training.h - Runs the workload for its counts ----------------------===//

#ifndef ZBRS_WORKLOAD_TRAINING_H
#define ZBRS_WORKLOAD_TRAINING_H

#include "zbrs/Input/BinarySearch.h"
#include "zbrs/Input/ReadInputs.h"
#include "zbrs/Pmu/Planner.h"
#include "zbrs/Workload/Harness.h"

namespace zbrs {

struct TrainingOptions {
  /// Processes to train on, in place of the workload's command.
  std::vector<pid_t> Pids;
  std::optional<std::chrono::milliseconds> Duration;
  uint64_t Runs = 1;
  /// Whether sampled runs are added to those until there is enough data.
  bool AddsRuns = false;
  /// No run is added that would end later; by default the job chooses.
  std::optional<std::chrono::milliseconds> TimeLimit;
  /// If set, Ctrl-C aborts the whole job instead of only ending the training.
  bool NeedsWholeTraining = false;

  /// The sample source and rate; by default, the best that the machine has.
  Request Sampling;
  std::optional<uint64_t> Overhead; ///< A cap for the soft source, in percent.
  bool AllowsShortTransfers = false;
  /// Count with llvm-bolt's instrumentation, and sample nothing.
  bool Instruments = false;
  std::string Sysroot = "/";

  bool mayRepeat() const { return Runs > 1 || AddsRuns; }
};

struct Training {
  /// The counts from sampleWorkload().
  ProfileInputs Samples;
  /// From countBranches(): one for each binary, or nullopt if the workload
  /// never ran that binary.
  std::vector<std::optional<FdataProfile>> Counted{};
  double CpuSeconds =
      0;              ///< The first run's CPU time, if the command was sampled.
  double Seconds = 0; ///< The wall time of all sampled runs.
  /// More runs were wanted, and would have passed the time limit.
  bool RanOutOfTime = false;
  bool WasCutShort = false; ///< Ctrl-C ended the training.
  /// An error in a training that is hard to repeat. It is returned here, with
  /// the samples, because they may still be worth saving.
  std::optional<Diagnostic> Fault{};
};

/// Returns why training must use llvm-bolt's instrumentation, or nullopt if
/// branches can be sampled.
Expected<std::optional<std::string>>
findReasonToCount(const TrainingOptions &Options);

/// Decides how many runs TrainingOptions::AddsRuns adds.
struct DataGoal {
  /// Is given the samples so far. Returns nothing if none are of the binaries.
  llvm::function_ref<std::optional<bool>(ProfileInputs &)> NeedsMore;
  double MaxSeconds; ///< Of the whole training.
};

/// Samples the workload. Each recording is piped and folded into counts as it
/// arrives, so memory and disk use do not grow with the workload's length.
/// Attached processes may run \p OldBinaries instead of \p Binaries. If the
/// samples yield no counts, the error has the kind NotSampled.
Expected<Training> sampleWorkload(const TrainingOptions &Options, Harness &Runs,
                                  std::span<const NamedBuild> Binaries,
                                  std::span<const NamedBuild> OldBinaries,
                                  DataGoal Goal);

/// Returns an instrumented copy of the binary with the given index, which
/// writes its profiles to paths that begin with \p Prefix.
using Instrumenter = llvm::function_ref<Expected<llvm::SmallString<0>>(
    size_t, const std::string &Prefix)>;

/// Trains with instrumented binaries. Each of \p Copies pairs a binary's path
/// with the path for its instrumented copy. Every process writes a profile at
/// exit; the profiles are summed and deleted while the workload runs.
Expected<Training> countBranches(const TrainingOptions &Options, Harness &Runs,
                                 std::span<const Overlay> Copies,
                                 Instrumenter Instrument);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_TRAINING_H
