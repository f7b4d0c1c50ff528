//===- ObjectCounts.h - What was sampled in one file ----------------------===//

#ifndef ZBRS_COUNTS_OBJECTCOUNTS_H
#define ZBRS_COUNTS_OBJECTCOUNTS_H

#include "zbrs/Counts/BuildId.h"
#include "zbrs/Counts/Trace.h"

#include <string>
#include <vector>

namespace zbrs {

/// An instruction, and for a load, how far from it the data lay. Within one
/// file that distance is the same in every process.
struct Site {
  FileOffset Offset;
  int32_t DataDistance = 0;

  friend auto operator<=>(const Site &, const Site &) = default;
};

struct CountedSite {
  Site Key;
  uint64_t Count;
  uint64_t InHalf = 0; ///< As in TraceCount.

  friend auto operator<=>(const CountedSite &, const CountedSite &) = default;
};

struct ObjectCounts {
  BuildId Id; ///< Empty if the recording has none for this file.
  std::string Path;
  // Each list is sorted by key, with no key twice.
  std::vector<CountedTrace> Traces;
  std::vector<CountedSite> IpSamples;
  std::vector<CountedSite> Loads;
  /// Several files had this path, and Id is that of just one of them.
  bool IsIdAssumed = false;
  /// The input had no mappings, so each offset is really a runtime address.
  bool HasBareAddresses = false;
  /// The sum, over the moments of SampleSplit, of the square of the arrivals at
  /// each, taking those of one recording as equal. The square of arrivals()
  /// over this is the number of equal moments that would be worth as much.
  uint64_t SquaredArrivals = 0;

  bool hasCertainId() const { return !Id.empty() && !IsIdAssumed; }

  /// Adds the counts of \p Other, which must be of the same code.
  void add(ObjectCounts Other);

  /// The number of branches that went to this file, and IP samples in it.
  uint64_t arrivals() const;

  friend bool operator==(const ObjectCounts &, const ObjectCounts &) = default;
};

} // namespace zbrs

#endif // ZBRS_COUNTS_OBJECTCOUNTS_H
