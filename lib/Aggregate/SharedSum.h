//===- SharedSum.h - Add up counts from many threads ----------------------===//

#ifndef ZBRS_LIB_AGGREGATE_SHAREDSUM_H
#define ZBRS_LIB_AGGREGATE_SHAREDSUM_H

#include "AddressSpace.h"

#include "zbrs/Counts/ObjectCounts.h"

#include <map>
#include <mutex>

namespace zbrs {

using CountsByObject = std::map<ObjectIndex, ObjectCounts>;

/// Holds at most one part of each order of size, as a merge sort does. So a
/// small part never costs a pass over a large sum, and threads merge at once.
class SharedSum {
public:
  /// Safe to call concurrently.
  void add(CountsByObject Part);
  CountsByObject take();

private:
  std::mutex Lock;
  std::map<unsigned, CountsByObject> PartsByOrder;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_SHAREDSUM_H
