//===- Optimize.h - From a binary and a workload to a faster binary -------===//

#ifndef ZBRS_OPTIMIZE_OPTIMIZE_H
#define ZBRS_OPTIMIZE_OPTIMIZE_H

#include "zbrs/Formats/OutputFormat.h"
#include "zbrs/Report/ReportBuilder.h"
#include "zbrs/Rewrite/BoltOptions.h"
#include "zbrs/Workload/Training.h"
#include "zbrs/Workload/Verify.h"

#include <optional>
#include <vector>

namespace zbrs {

/// The files for one binary. Only Input and Output are required.
struct BinaryPaths {
  std::string Input;
  std::string Output;
  std::string SavedProfile; ///< Where to save the llvm-bolt profile.
  std::string Page;         ///< Where to write the report.
};

struct OptimizeOptions {
  std::vector<BinaryPaths> Binaries;
  /// Whether the user named an output directory, which is created if missing.
  bool HasOutputDirectory = false;
  /// Each output is its input. Otherwise no input is ever written.
  bool IsInPlace = false;
  /// The binaries that skipOptimised() has left out.
  std::vector<std::string> Skipped;
  /// For the caller, which is to write the result there; may be empty.
  std::string JsonPath;

  /// Profile files or directories. If any are given, training is skipped.
  std::vector<std::string> Profiles;
  std::optional<WallTime> Since; ///< As in CountsSelection.
  /// Earlier builds of the binaries, as files or directories. The profiles may
  /// come from these, and the processes to train on may be running them.
  std::vector<std::string> OldBinaries;

  const OutputFormat *SavedFormat =
      nullptr; ///< Null if nothing is to be saved.
  /// The path of a compiler-format profile, which covers all the binaries.
  std::string CompilerProfile;
  std::vector<std::string> DebugDirectories;
  /// If false, llvm-bolt writes no output and only the profile is saved.
  bool Rewrites = true;

  WorkloadOptions Workload;
  TrainingOptions Train;

  std::string Bolt; ///< The path of llvm-bolt; empty to search for it.
  BoltArguments BoltArgs;
  bool ShowsBoltLog = false;

  std::optional<VerifyOptions> Verify;
  ReportDepth PageDepth = ReportDepth::forPage();
  bool ReportsSourceText = false;
  /// Whether the caller should print LLVM's statistics afterwards.
  bool ShowsStatistics = false;
};

struct OptimizeResult {
  /// One for each binary; nullopt if it had no profile and was only copied.
  std::vector<std::optional<Coverage>> Layouts;
  /// One for each binary; nullopt unless it has a profile and a Page path.
  std::vector<std::optional<BinaryReport>> Reports;
  std::vector<Verdict> Verdicts; ///< For each output.
  /// What would gain more, each with the measurement behind it.
  std::vector<std::string> NextSteps;
  std::optional<Verification> Verified;
};

/// Leaves out the binaries that an earlier job has replaced in place.
void skipOptimised(OptimizeOptions &Options);

/// Writes a binary's report page to the stream. It may add to the report.
using PageRenderer = llvm::function_ref<void(
    BinaryReport &, const std::optional<Verification> &, raw_ostream &)>;

/// The outputs appear only if every step succeeds, and any verification passes.
/// While the workload runs, this process's standard input is replaced.
Expected<OptimizeResult> optimize(const OptimizeOptions &Options,
                                  const JobHooks &Hooks,
                                  PageRenderer RenderPage);

} // namespace zbrs

#endif // ZBRS_OPTIMIZE_OPTIMIZE_H
