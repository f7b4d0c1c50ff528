//===- EventRole.h - What an event's samples are good for -----------------===//

#ifndef ZBRS_PERFDATA_EVENTROLE_H
#define ZBRS_PERFDATA_EVENTROLE_H

#include "zbrs/PerfData/RecordingInfo.h"

namespace zbrs {

enum class BranchData {
  None,
  Calls,    ///< A stack of the calls that have not returned.
  Filtered, ///< A stack of some kinds of branch, so neighbours prove no run.
  AllTaken, ///< A stack of all taken branches.
  Single,   ///< IBS: the sampled operation, which may be a branch.
};

struct EventRole {
  BranchData Branches = BranchData::None;
  /// Every sample is a load, though it does not say so itself.
  bool IsLoads = false;

  /// A sample stands for as many as its weight says. The weights of hardware
  /// events are latencies, and do not.
  bool IsWeighted = false;
  /// What was asked for. Hardware lets some branches of the other level
  /// through.
  bool SeesUser = true;
  bool SeesKernel = true;

  uint16_t weightOf(const SampleView &Sample) const {
    return IsWeighted ? std::clamp<uint64_t>(Sample.Weight, 1, UINT16_MAX) : 1;
  }
  bool isLoad(const SampleView &Sample) const {
    return Sample.DataAddress &&
           (IsLoads || (Sample.DataSource & PERF_MEM_OP_LOAD));
  }
};

EventRole roleOf(const RecordingInfo &Info, size_t Event);

} // namespace zbrs

#endif // ZBRS_PERFDATA_EVENTROLE_H
