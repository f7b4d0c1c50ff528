//===- Merge.h - Add up profiles or counts files --------------------------===//

#ifndef ZBRS_DRIVER_MERGE_H
#define ZBRS_DRIVER_MERGE_H

#include "zbrs/Support/Failure.h"

#include <optional>
#include <span>
#include <vector>

namespace zbrs {

struct MergeInput {
  std::string Path;
  uint64_t Weight = 1;
};

/// Reads "WEIGHT,PATH".
Expected<MergeInput> parseWeightedInput(StringRef Text);

/// Appends the inputs in the file \p Path, a "PATH" or "WEIGHT,PATH" per line.
Error readInputList(StringRef Path, std::vector<MergeInput> &Inputs);

/// Puts in the place of each directory the files under it, in order of name,
/// but for the file \p Output.
Expected<std::vector<MergeInput>>
expandDirectories(std::span<const MergeInput> Inputs, StringRef Output);

enum class FunctionRanking { None, Executions, Branches };

struct MergeOptions {
  std::vector<MergeInput> Inputs; ///< Files and directories.
  /// "-" is standard output. With none, the sum is not written.
  std::optional<std::string> Output;
  bool SkipDamaged = false;
  std::optional<uint64_t> Threads;
  FunctionRanking Ranking = FunctionRanking::None;
};

struct RankedFunction {
  std::string Name;
  uint64_t Count;
};

/// Writes the sum, and returns the ranking that was asked for, highest first.
Expected<std::vector<RankedFunction>> merge(const MergeOptions &Options,
                                            std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_DRIVER_MERGE_H
