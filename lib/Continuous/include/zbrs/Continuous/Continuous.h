//===- Continuous.h - Records a service into a directory of counts --------===//
//
// Each interval is a recording of its own, which is folded as it is made. So
// nothing can pile up over the weeks, and a new cgroup or CPU needs no special
// care: the next recording opens it.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_CONTINUOUS_CONTINUOUS_H
#define ZBRS_CONTINUOUS_CONTINUOUS_H

#include "zbrs/Record/Record.h"
#include "zbrs/Support/JobHooks.h"

namespace zbrs {

struct ContinuousOptions {
  std::string Directory;
  /// As for Cgroup::find(), if the target's scope is Cgroup.
  std::string CgroupName;
  std::chrono::milliseconds Interval = std::chrono::minutes(10);
  /// The oldest files in Directory are removed to keep within these.
  std::chrono::milliseconds KeepAge = std::chrono::days(14);
  uint64_t KeepSize = uint64_t(1) << 30;
  /// If empty, the status goes into Directory.
  std::string StatusFile;
};

/// Returns at a signal, after Recording.Duration, or when the processes that
/// Recording names have ended. What was sampled until then is written, also
/// before an error is returned.
Error recordContinuously(RecordOptions Recording,
                         const ContinuousOptions &Options,
                         const JobHooks &Hooks);

} // namespace zbrs

#endif // ZBRS_CONTINUOUS_CONTINUOUS_H
