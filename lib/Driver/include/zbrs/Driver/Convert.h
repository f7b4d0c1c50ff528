//===- Convert.h - From a recording to a profile for llvm-bolt ------------===//

#ifndef ZBRS_DRIVER_CONVERT_H
#define ZBRS_DRIVER_CONVERT_H

#include "zbrs/Counts/Stats.h"
#include "zbrs/Support/Failure.h"

#include <optional>
#include <vector>

namespace zbrs {

/// How to tell which of the sampled files is the binary.
struct MatchOptions {
  bool IgnoreBuildId = false;
  /// The paths under which the binary ran. If any are given, they alone decide.
  std::vector<std::string> RecordedAs;
};

struct ConvertOptions {
  std::string BinaryPath;
  std::string RecordingPath;
  std::string OutputPath;
  MatchOptions Match;
  bool Salvage = false;
  /// Count where each sample was taken, and not its branches.
  bool Plain = false;
  bool ImputeRuns = false;
  /// By default, one for each core that the process may use.
  std::optional<uint64_t> Threads;
};

struct ConvertSummary {
  Stats Totals;
  /// The entries of Totals.Counted that go to the binary.
  uint64_t EntriesInside = 0;
  size_t Functions = 0;
  /// The loads of the binary's own data.
  uint64_t LoadsInside = 0;
  /// Without them llvm-bolt can move blocks, but not functions.
  bool HasRelocations = false;
  /// What was left out, as a plural phrase, and how much of it.
  std::vector<std::pair<StringRef, uint64_t>> Dropped;
};

/// Writes the profile, or else leaves the output as it was. \p Warnings is
/// added to in either case.
Expected<ConvertSummary> convert(const ConvertOptions &Options,
                                 std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_DRIVER_CONVERT_H
