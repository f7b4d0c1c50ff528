//===- StableLines.h - The lines that every run has -----------------------===//
//
// A line is stable if it occurs equally often in every run of the old binary.
// Each run of the new binary must print all stable lines. It must also keep
// their order, their positions and the total number of lines, to the extent
// that the old runs agree on those.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_WORKLOAD_STABLELINES_H
#define ZBRS_LIB_WORKLOAD_STABLELINES_H

#include "Transcript.h"

#include "llvm/ADT/ArrayRef.h"

#include <unordered_map>

namespace zbrs {

/// Zero-based line numbers. If neither is set, only the line count differs.
struct LineDifference {
  std::optional<uint64_t> OldLine; ///< The line in the first old run.
  std::optional<uint64_t> NewLine;
};

class StableLines {
public:
  using Runs = llvm::ArrayRef<const Passages *>;

  /// \p OldRuns must not be empty. The passages must outlive this object.
  StableLines(Runs OldRuns, Runs NewRuns);

  /// Returns how \p Run, one of the new runs, departs from the old ones.
  std::optional<LineDifference> findDifference(const Passages &Run) const;

  uint64_t countCompared() const { return countLines(Stable); }
  bool comparesOrder() const { return IsOrdered; }

private:
  /// A line or block of lines, with its position in one run's output.
  struct Entry : Passage {
    uint64_t Start; ///< The number of this entry's first line.
    uint64_t Key;   ///< Passage::Hash, mixed with Start if IsByPosition.
  };
  using Entries = std::vector<Entry>;

  /// How often a line (by its Key) occurs in the runs of one binary.
  struct Frequency {
    uint32_t Runs = 0;           ///< The runs that have the key.
    uint32_t Least = UINT32_MAX; ///< The lowest count in any such run.
    uint32_t Most = 0;
  };
  using Frequencies = std::unordered_map<uint64_t, Frequency>;

  static uint64_t countLines(const Entries &List);
  Entries listEntries(const Passages &Run) const;
  Frequencies countKeys(Runs All) const;
  bool isStable(const Entry &Each) const;
  Entries listStable(const Passages &Run) const;
  void learn(Runs OldRuns, bool ByPosition);
  void noteVaryingShapes(Runs OldRuns);
  const Entry *findMissing(const Entries &Run) const;
  const Entry *findAdded(const Entries &Run) const;

  size_t OldRunCount, NewRunCount;
  std::optional<uint64_t> FixedLength; ///< The old runs' line count, if equal.
  bool IsByPosition = false;
  bool IsOrdered = true;
  Frequencies InOld, InNew;
  Entries Stable; ///< The stable lines of the first old run.
  std::unordered_set<uint32_t> VaryingShapes;
  /// The Passage::Shape of each line that varies but repeats in some runs, such
  /// as a reading of a coarse clock.
  std::unordered_set<uint32_t> RecurringShapes;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_STABLELINES_H
