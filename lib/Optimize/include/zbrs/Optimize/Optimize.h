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

/// The files that concern one binary. All but the first two may be empty.
struct BinaryPaths {
  std::string Input;
  std::string Output;
  std::string SavedProfile; ///< For llvm-bolt.
  std::string Page;         ///< For the report.
};

struct OptimizeOptions {
  std::vector<BinaryPaths> Binaries;
  /// The user has named the outputs' directory, which is made if it is missing.
  bool HasOutputDirectory = false;

  /// Files or directories. With any, the workload serves only to verify.
  std::vector<std::string> Profiles;
  /// Earlier builds, or directories of them, that the profiles or the processes
  /// to train on may be of.
  std::vector<std::string> OldBinaries;

  const OutputFormat *SavedFormat =
      nullptr; ///< Null if nothing is to be saved.
  /// For a compiler, one profile of all the binaries is saved.
  std::string CompilerProfile;
  std::vector<std::string> DebugDirectories;
  /// Without this, that profile is the only output.
  bool Rewrites = true;

  WorkloadOptions Workload;
  TrainingOptions Train;

  std::string Bolt; ///< Empty to search for it.
  BoltArguments BoltArgs;
  bool ShowsBoltLog = false;

  std::optional<VerifyOptions> Verify;
  ReportDepth PageDepth = ReportDepth::forPage();
  bool ReportsSourceText = false;
  /// For the caller, which is to print LLVM's statistics.
  bool ShowsStatistics = false;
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
