//===- Convert.h - From recordings to profiles for llvm-bolt --------------===//

#ifndef ZBRS_DRIVER_CONVERT_H
#define ZBRS_DRIVER_CONVERT_H

#include "zbrs/Driver/Inputs.h"

namespace zbrs {

/// How to tell which of the sampled files is the binary.
struct MatchOptions {
  bool IgnoreBuildId = false;
  /// The paths under which the binary ran. If any are given, they alone decide.
  std::vector<std::string> RecordedAs;
};

/// Where to look for the sampled files.
struct SearchOptions {
  /// Stands for the root directory of the machine that recorded.
  std::string Root = "/";
  /// Each has a .build-id directory, or is one.
  std::vector<std::string> BuildIdDirectories;
};

enum class ProfileFormat { Fdata, Yaml, Preaggregated, Counts };

struct ProfileOutput {
  ProfileFormat Format;
  std::string Path;
};

struct ConvertOptions {
  InputOptions Inputs;
  /// The inputs are BOLT's pre-aggregated text, of the one binary.
  bool IsPreaggregated = false;

  /// One, unless there is a Directory. With none, every sampled file is sought.
  std::vector<std::string> Binaries;
  MatchOptions Match;
  SearchOptions Search;
  bool AllowStripped = false;
  bool ImputeRuns = false;
  /// perf2bolt can keep these, and zbrs fails if the recording has any.
  bool WantsKernel = false;
  bool WantsAllLoads = false;

  /// In a Directory, the paths are made from the names of the binaries.
  std::vector<ProfileOutput> Outputs;
  std::string Directory;

  /// By default, one for each core that the process may use.
  std::optional<uint64_t> Threads;
  /// For the caller: the summary always has the times.
  bool ShowsTimes = false;

  /// Counts are of no one binary, and are then the only output.
  bool writesCounts() const {
    return !Outputs.empty() && Outputs.front().Format == ProfileFormat::Counts;
  }
};

struct BinarySummary {
  std::string Path;
  std::vector<ProfileOutput> Outputs;
  /// The entries of Stats::Counted that go to the binary.
  uint64_t EntriesInside = 0;
  size_t Functions = 0;
  /// The loads of the binary's own data.
  uint64_t LoadsInside = 0;
  /// Without them llvm-bolt can move blocks, but not functions.
  bool HasRelocations = false;
  /// BOLT wrote the file, so fdata and YAML describe the one that it read.
  bool IsOptimised = false;
  bool IsStripped = false;
  /// What was left out, as a plural phrase, and how much of it.
  std::vector<std::pair<StringRef, uint64_t>> Dropped;
};

struct StageTime {
  double WallSeconds = 0;
  double CpuSeconds = 0;
};

struct ConvertSummary {
  Stats Totals;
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
};

/// Each output is written whole, or else left as it was. \p Warnings is added
/// to in either case.
Expected<ConvertSummary> convert(const ConvertOptions &Options,
                                 std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_DRIVER_CONVERT_H
