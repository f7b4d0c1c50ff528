//===- Optimize.h - From a binary and a workload to a faster binary -------===//

#ifndef ZBRS_OPTIMIZE_OPTIMIZE_H
#define ZBRS_OPTIMIZE_OPTIMIZE_H

#include "zbrs/Harness/Verify.h"
#include "zbrs/Pgo/CompilerFormat.h"
#include "zbrs/Pmu/Planner.h"
#include "zbrs/Report/ReportBuilder.h"
#include "zbrs/Rewrite/BoltOptions.h"

#include <optional>
#include <vector>

namespace zbrs {

/// The files that concern one binary. All but the first two may be empty.
struct BinaryPaths {
  std::string Input;
  std::string Output;
  /// fdata, YAML or a recording. With one, the workload serves only to verify.
  std::string Profile;
  /// The build that Profile or Pids have run, if that is not Input.
  std::string OldBinary;
  std::string SavedProfile; ///< For llvm-bolt.
  bool SavesYaml = false;
  std::string Page; ///< For the report.
};

struct OptimizeOptions {
  /// Either each has a Profile, or none.
  std::vector<BinaryPaths> Binaries;
  /// The user has named the outputs' directory, which is made if it is missing.
  bool HasOutputDirectory = false;

  /// If set, one profile of all the binaries is saved for a compiler.
  const CompilerFormat *ForCompiler = nullptr;
  std::string CompilerProfile;
  std::vector<std::string> DebugDirectories;
  /// Without this, that profile is the only output.
  bool Rewrites = true;

  WorkloadOptions Workload;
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

  std::string Bolt; ///< Empty to search for it.
  BoltArguments BoltArgs;
  bool ShowsBoltLog = false;

  std::optional<VerifyOptions> Verify;
  ReportDepth PageDepth = ReportDepth::forPage();
  bool ReportsSourceText = false;

  bool hasProfiles() const { return !Binaries.front().Profile.empty(); }
  bool savesProfiles() const {
    return ForCompiler || !Binaries.front().SavedProfile.empty();
  }
};

/// A file that could have been optimised too.
struct BusyFile {
  std::string Path;
  double Share; ///< Of all that was recorded.
};

struct OptimizeResult {
  /// For each output; nothing for a binary that had no profile, and was copied.
  std::vector<std::optional<Coverage>> Layouts;
  /// For each output, if it has a Page and a profile.
  std::vector<std::optional<BinaryReport>> Reports;
  std::vector<BusyFile> Others;
  std::optional<Verification> Verified;
};

/// Writes the page of a binary from its report, which it may complete.
using PageRenderer = llvm::function_ref<void(
    BinaryReport &, const std::optional<Verification> &, raw_ostream &)>;

/// The outputs appear only if every step succeeds. While the workload runs,
/// this process's standard input is replaced.
Expected<OptimizeResult> optimize(const OptimizeOptions &Options,
                                  const JobHooks &Hooks,
                                  PageRenderer RenderPage);

} // namespace zbrs

#endif // ZBRS_OPTIMIZE_OPTIMIZE_H
