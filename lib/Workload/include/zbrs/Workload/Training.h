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
  /// Ctrl-C ends the job, and not only the training.
  bool NeedsWholeTraining = false;

  /// Its source and its rate; by default, the best that the machine has.
  Request Sampling;
  std::optional<uint64_t> Overhead; ///< A cap for the soft source, in percent.
  bool AllowsShortTransfers = false;
  /// Count with llvm-bolt's instrumentation, and sample nothing.
  bool Instruments = false;
  std::string Sysroot = "/";
};

struct Training {
  /// From sampleWorkload().
  ProfileInputs Samples;
  /// From countBranches(): for each binary, nothing if the workload never ran
  /// it.
  std::vector<std::optional<FdataProfile>> Counted{};
  double CpuSeconds =
      0; ///< Of the first run of the command, if it was sampled.
  bool WasCutShort = false; ///< By Ctrl-C.
  /// What went wrong in a training that is hard to repeat, and whose samples
  /// may therefore still be worth saving.
  std::optional<Diagnostic> Fault{};
};

/// Returns why the workload's branches are to be counted, or nothing if they
/// can be sampled.
Expected<std::optional<std::string>>
findReasonToCount(const TrainingOptions &Options);

/// Each run's recording goes through a pipe and is folded as it comes, so a
/// long workload takes no more memory or disk than a short one. Running
/// processes may have one of \p OldBinaries in the place of one of \p Binaries.
/// If the samples are of no use, the error is of the kind NotSampled.
Expected<Training> sampleWorkload(const TrainingOptions &Options, Harness &Runs,
                                  std::span<const NamedBuild> Binaries,
                                  std::span<const NamedBuild> OldBinaries);

/// Returns the contents of an instrumented copy of the binary of that index,
/// whose processes write profiles to paths that begin with the prefix.
using Instrumenter = llvm::function_ref<Expected<llvm::SmallString<0>>(
    size_t, const std::string &Prefix)>;

/// Each of \p Copies has the path of a binary, and of a file for its
/// instrumented copy. Each process of that writes a profile as it exits. Those
/// are added up and removed while the workload runs.
Expected<Training> countBranches(const TrainingOptions &Options, Harness &Runs,
                                 std::span<const Overlay> Copies,
                                 Instrumenter Instrument);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_TRAINING_H
