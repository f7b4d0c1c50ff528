//===- StackFolder.h - Turn one thread's branches into trace counts -------===//

#ifndef ZBRS_LIB_AGGREGATE_STACKFOLDER_H
#define ZBRS_LIB_AGGREGATE_STACKFOLDER_H

#include "Locator.h"
#include "TraceTable.h"

#include "zbrs/Counts/Stats.h"
#include "zbrs/PerfData/EventTable.h"
#include "zbrs/PerfData/Ibs.h"

namespace zbrs {

struct StackFolder {
  // \p Where must have entered the sample's process.
  void add(const BranchStackView &Stack, Locator &Where);
  void addAlone(const SingleBranch &Branch, Locator &Where);

  TraceTable Traces;
  Stats Totals;

private:
  /// Counts entries as their traces are counted.
  void tally(uint64_t &Sum, uint64_t Entries = 1) const {
    Sum += Entries * Traces.weight();
  }
  bool isDropped(const perf::BranchEntry &Entry, Place &RunEnd);
  void count(const perf::BranchEntry &Entry, Place From, Place To,
             FileOffset RunEnd);
  size_t addLocal(const BranchStackView &Stack, size_t First, Mapping Home,
                  Place &RunEnd, uint64_t &Flags);
  size_t addRepeatedNewest(const BranchStackView &Stack, Locator &Where);
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_STACKFOLDER_H
