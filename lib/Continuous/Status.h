//===- Status.h - The recorder's figures, for Prometheus ------------------===//

#ifndef ZBRS_LIB_CONTINUOUS_STATUS_H
#define ZBRS_LIB_CONTINUOUS_STATUS_H

#include "CountsDirectory.h"

namespace zbrs {

/// The counters start at 0 with the recorder.
struct RecorderStatus {
  uint64_t Samples = 0;
  uint64_t LostRecords = 0;
  uint64_t LostIntervals = 0;
  uint64_t Writes = 0;
  uint64_t FailedWrites = 0;
  bool HasTarget = false;
  CountsDirectory::Contents Kept;
};

/// Adds the CPU time of this process, and writes Prometheus's text format.
Error writeStatus(const RecorderStatus &Status,
                  const ContinuousOptions &Options);

} // namespace zbrs

#endif // ZBRS_LIB_CONTINUOUS_STATUS_H
