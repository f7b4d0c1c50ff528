//===- CoreLoan.h - Keeps a stepped thread on the core of its tracer ------===//
//
// Tracer and thread take turns, and a turn is several times cheaper when it
// need not wake another core.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_CORELOAN_H
#define ZBRS_LIB_SOFTSAMPLE_CORELOAN_H

#include <sched.h>

namespace zbrs {

/// Pins a thread, and the tracer with it, until destroyed. Does nothing to a
/// thread that may not run on the tracer's core.
class CoreLoan {
public:
  explicit CoreLoan(pid_t Tid);
  CoreLoan(const CoreLoan &) = delete;
  ~CoreLoan();

private:
  pid_t Tid;
  bool IsPinned = false;
  cpu_set_t Own;
  cpu_set_t Lent;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_CORELOAN_H
