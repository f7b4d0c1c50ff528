//===- ScopedCpuPin.h - Keeps a stepped thread on the core of its tracer --===//
//
// The tracer and the stepped thread run in turn, and switching between them is
// several times cheaper when it need not wake another core.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_SCOPEDCPUPIN_H
#define ZBRS_LIB_SOFTSAMPLE_SCOPEDCPUPIN_H

#include <sched.h>

namespace zbrs {

/// Pins a thread, and the tracer with it, until destroyed. Does nothing to a
/// thread that may not run on the tracer's core.
class ScopedCpuPin {
public:
  explicit ScopedCpuPin(pid_t Tid);
  ScopedCpuPin(const ScopedCpuPin &) = delete;
  ~ScopedCpuPin();

private:
  pid_t Tid;
  bool IsPinned = false;
  cpu_set_t Own;
  cpu_set_t Pinned;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_SCOPEDCPUPIN_H
