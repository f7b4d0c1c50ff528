//===- Merge.h - Add up profiles or counts files --------------------------===//

#ifndef ZBRS_TOOLS_MERGE_MERGE_H
#define ZBRS_TOOLS_MERGE_MERGE_H

#include "MergeInputs.h"

#include "zbrs/Support/WallTime.h"

namespace zbrs {

enum class FunctionRanking { None, Executions, Branches };

struct MergeOptions {
  std::vector<WeightedInput> Inputs; ///< Files and directories.
  /// "-" is standard output. With none, the sum is not written.
  std::optional<std::string> Output;
  bool SkipDamaged = false;
  std::optional<WallTime> Since;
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

#endif // ZBRS_TOOLS_MERGE_MERGE_H
