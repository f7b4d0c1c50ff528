//===- StableLines.h - The lines that every run has -----------------------===//
//
// A line is stable if every run of the old binary has it equally often, and
// each run of the new binary must then have it too. As far as the old runs
// agree on them, it must also keep the order, the positions and the number of
// the lines.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_WORKLOAD_STABLELINES_H
#define ZBRS_LIB_WORKLOAD_STABLELINES_H

#include "Transcript.h"

#include "llvm/ADT/ArrayRef.h"

#include <unordered_map>

namespace zbrs {

/// Lines count from 0. With neither set, only the number of lines differs.
struct LineDifference {
  std::optional<uint64_t> OldLine; ///< In the first old run.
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
  /// A passage in its run.
  struct Entry : Passage {
    uint64_t Start; ///< Its first line.
    uint64_t Key;   ///< What an equal passage of another run has too.
  };
  using Entries = std::vector<Entry>;

  /// How often a key occurs in the runs of one binary.
  struct Frequency {
    uint32_t Runs = 0;           ///< That have it.
    uint32_t Least = UINT32_MAX; ///< In one of those.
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
  std::optional<uint64_t> FixedLength; ///< In lines, if all old runs agree.
  bool IsByPosition = false;
  bool IsOrdered = true;
  Frequencies InOld, InNew;
  Entries Stable; ///< Of the first old run.
  std::unordered_set<uint32_t> VaryingShapes;
  /// Those of varying lines that were yet equal in some runs, as the readings
  /// of a coarse clock are.
  std::unordered_set<uint32_t> RecurringShapes;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_STABLELINES_H
