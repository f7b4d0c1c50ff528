//===- LossTally.h - Counts what the kernel did not deliver ---------------===//

#ifndef ZBRS_LIB_COLLECT_LOSSTALLY_H
#define ZBRS_LIB_COLLECT_LOSSTALLY_H

#include "zbrs/PerfData/EventTable.h"
#include "zbrs/Support/Failure.h"

#include <map>

namespace zbrs {

/// The body of a PERF_RECORD_THROTTLE or PERF_RECORD_UNTHROTTLE.
struct Throttle {
  uint64_t Time;
  uint64_t Id;
  uint64_t Stream;

  /// A pause ends at the next timer tick. If the task sleeps first, the kernel
  /// says so only when it wakes, but no sample was lost meanwhile.
  static constexpr uint64_t LongestPause = 10'000'000;
};

class LossTally {
public:
  /// Takes any record, in order of time.
  void observe(const RecordView &Record);

  /// The kernel announces a loss only with the next record that fits. Given its
  /// own \p Total, counts and returns what it never announced.
  uint64_t settle(uint64_t Total);

  uint64_t lost() const { return Overflowed + DroppedByPmu; }
  void report(uint64_t Samples, size_t RingPages,
              std::vector<Diagnostic> &Warnings) const;
  void reportThrottling(std::vector<Diagnostic> &Warnings) const;

private:
  uint64_t Overflowed = 0;
  uint64_t DroppedByPmu = 0;
  uint64_t Throttles = 0;
  uint64_t ThrottledTime = 0;
  std::map<uint64_t, uint64_t> ThrottledSince; ///< By stream id.
};

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_LOSSTALLY_H
