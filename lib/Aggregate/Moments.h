//===- Moments.h - Tells which samples are independent of each other ------===//
//
// Samples of one moment show one point of the workload, and count as one in
// judging whether there is enough data. Mostly a moment is a time: the stacks
// of a tick of the soft source share one, and so do the copies of a sample.
//
// But the kernel starts each new task on a whole period of a hardware event.
// Like tasks with one period are sampled at the same points, whenever they run.
// There a moment is a period, with the ordinal of the sample in its thread.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_AGGREGATE_MOMENTS_H
#define ZBRS_LIB_AGGREGATE_MOMENTS_H

#include "zbrs/PerfData/Batch.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace zbrs {

/// Deals moments out to two halves.
inline bool isInHalf(uint64_t Moment) {
  constexpr uint64_t Golden = 0x9e3779b97f4a7c15;
  uint64_t Mixed = Moment * Golden;
  return (Mixed ^ Mixed >> 32) * Golden >> 63;
}

class MomentFinder {
public:
  /// Must see the chunks in order. Returns the moment of each sample, or
  /// nothing if the moments are simply the times.
  std::vector<uint64_t> find(const Chunk &Next);

private:
  struct Thread {
    uint64_t LastTime = 0;
    uint64_t Ordinal = 0;
  };
  boost::unordered_flat_map<uint32_t, Thread> Threads;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_MOMENTS_H
