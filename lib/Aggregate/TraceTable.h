//===- TraceTable.h - Count traces from many threads ----------------------===//
//
// Each thread counts into a table of its own, and empties it into the shared
// one when it grows large. Memory is thus the distinct traces plus a fixed
// amount for each thread.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_AGGREGATE_TRACETABLE_H
#define ZBRS_LIB_AGGREGATE_TRACETABLE_H

#include "AddressSpace.h"

#include "zbrs/Counts/Trace.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <array>
#include <map>
#include <mutex>
#include <vector>

namespace zbrs {

struct ObjectTrace {
  ObjectIndex Object;
  Trace Key;

  friend bool operator==(const ObjectTrace &, const ObjectTrace &) = default;
};

struct ObjectTraceHash {
  size_t operator()(const ObjectTrace &Item) const {
    // The table mixes the bits; the fields only need to be kept apart.
    return raw(Item.Key.From) ^ std::rotl(raw(Item.Key.To), 21) ^
           std::rotl(raw(Item.Key.RunEnd), 42) ^ uint64_t(Item.Object) << 56;
  }
};

using TraceTable =
    boost::unordered_flat_map<ObjectTrace, TraceCount, ObjectTraceHash>;

class SharedTraceTable {
public:
  /// The size at which a thread should call absorb().
  static constexpr size_t ThreadLimit = 200'000;

  /// Adds the counts of \p Table and empties it. Safe to call concurrently.
  void absorb(TraceTable &Table);

  /// Empties the table into a sorted list for each object.
  std::map<ObjectIndex, std::vector<CountedTrace>> takeSorted();

private:
  struct Shard {
    std::mutex Lock;
    TraceTable Table;
  };

  std::array<Shard, 64> Shards;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_TRACETABLE_H
