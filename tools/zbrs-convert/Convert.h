//===- Convert.h - From recordings to profiles for llvm-bolt --------------===//

#ifndef ZBRS_TOOLS_CONVERT_CONVERT_H
#define ZBRS_TOOLS_CONVERT_CONVERT_H

#include "BinarySummary.h"

namespace zbrs {

struct ConvertOptions {
  std::vector<std::string> InputPaths;
  InputOptions Inputs;
  /// The inputs are BOLT's pre-aggregated text, of the one binary.
  bool IsPreaggregated = false;

  /// One, unless there is a Directory or the profile is a compiler's. With
  /// none, every sampled file is sought. A directory stands for the kernel's
  /// files in it.
  std::vector<std::string> Binaries;
  LoadOptions Loading;
  bool AllowStripped = false;
  std::vector<std::string> DebugDirectories;

  /// perf2bolt can keep these, and zbrs fails if the recording has any.
  bool WantsKernel = false;
  bool WantsAllLoads = false;

  /// In a Directory, the paths are made from the names of the binaries.
  std::vector<ProfileOutput> Outputs;
  std::string Directory;
  /// The major version of the llvm-bolt that YAML is for.
  std::optional<uint64_t> BoltVersion;
  /// In place of all other outputs, the samples as text for 'perf2bolt --ps'.
  std::string ScriptPath;

  /// By default, one for each core that the process may use.
  std::optional<uint64_t> Threads;
  /// For the caller: the summary always has the times.
  bool ShowsTimes = false;

  /// Counts are of no one binary, and are then the only output.
  bool writesCounts() const {
    return !Outputs.empty() && !Outputs.front().Format;
  }
  /// Whether the one output is for a compiler, and so can cover several
  /// binaries.
  bool sharesOutput() const {
    return Directory.empty() && Outputs.size() == 1 && Outputs.front().Format &&
           Outputs.front().Format->isForCompiler();
  }
  bool countsIps() const { return Inputs.Use == SampleUse::Ips; }
};

struct StageTime {
  double WallSeconds = 0;
  double CpuSeconds = 0;
};

struct ConvertSummary {
  std::optional<Stats> Totals; ///< Unless the inputs are all profiles.
  size_t Recordings = 0;
  /// What was left out before any binary was looked at.
  std::vector<std::pair<StringRef, uint64_t>> Dropped;
  /// Those that got a profile.
  std::vector<BinarySummary> Binaries;
  /// Why other binaries, which the user named for a Directory, got none.
  std::vector<Diagnostic> Failures;

  StageTime Reading; ///< The recordings and, beside them, the symbols.
  StageTime Attributing;
  StageTime Writing;

  Error failures() const;
};

/// Each output is written whole, or else left as it was. \p Warnings is added
/// to in either case.
Expected<ConvertSummary> convert(const ConvertOptions &Options,
                                 std::vector<Diagnostic> &Warnings);

/// Writes Options.ScriptPath, and returns the number of samples.
Expected<uint64_t> convertToScript(const ConvertOptions &Options,
                                   std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_TOOLS_CONVERT_CONVERT_H
