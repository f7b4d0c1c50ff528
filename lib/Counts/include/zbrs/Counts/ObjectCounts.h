//===- ObjectCounts.h - What was sampled in one file ----------------------===//

#ifndef ZBRS_COUNTS_OBJECTCOUNTS_H
#define ZBRS_COUNTS_OBJECTCOUNTS_H

#include "zbrs/Counts/BuildId.h"
#include "zbrs/Counts/Trace.h"

#include <string>
#include <vector>

namespace zbrs {

struct ObjectCounts {
  BuildId Id; ///< Empty if the recording has none for this file.
  std::string Path;
  /// Sorted by key, with no key twice.
  std::vector<CountedTrace> Traces;
  /// Several files had this path, and Id is that of just one of them.
  bool IsIdAssumed = false;

  /// Adds the counts of \p Other, which must be of the same code.
  void add(const ObjectCounts &Other);

  /// The number of branches that went to this file.
  uint64_t arrivals() const;

  friend bool operator==(const ObjectCounts &, const ObjectCounts &) = default;
};

} // namespace zbrs

#endif // ZBRS_COUNTS_OBJECTCOUNTS_H
