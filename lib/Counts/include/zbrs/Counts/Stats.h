//===- Stats.h - What became of a recording's samples ---------------------===//

#ifndef ZBRS_COUNTS_STATS_H
#define ZBRS_COUNTS_STATS_H

#include <cstdint>

namespace zbrs {

struct Stats {
  uint64_t Samples = 0;
  /// Samples with no stack of all taken branches, no single branch and no load.
  uint64_t UnusedSamples = 0;
  uint64_t Loads = 0;
  /// Of processes that the user did not ask for; not among Samples.
  uint64_t OtherSamples = 0;

  /// Each entry is in exactly one of the counts below. A single branch is one
  /// entry, and so is an IP sample.
  uint64_t Entries = 0;
  uint64_t Counted = 0; ///< With at least one end in a file.
  uint64_t Unmapped = 0;
  uint64_t Kernel = 0;
  uint64_t Zero = 0;
  uint64_t WrongPath = 0;
  uint64_t Repeated = 0;

  /// Whether any entry says if it was predicted. If not, a mispredict count of
  /// 0 means "unknown".
  bool HasPredictions = false;

  /// For the \p Count entries of an object that is left out after the fold.
  void countAsUnmapped(uint64_t Count);

  Stats &operator+=(const Stats &Other);
  friend bool operator==(const Stats &, const Stats &) = default;
};

} // namespace zbrs

#endif // ZBRS_COUNTS_STATS_H
