//===- UserModeTimers.h - Timers that stop a thread in user code ----------===//
//
// A perf timer that fires only in user mode signals its thread, so no system
// call is interrupted. The signal is SIGSTOP, which the tracer then suppresses.
// A program could block any other signal and later find it pending.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_USERMODETIMERS_H
#define ZBRS_LIB_SOFTSAMPLE_USERMODETIMERS_H

#include "Clock.h"
#include "StopGuard.h"

#include "zbrs/Collect/ProcFs.h"

#include <random>

namespace zbrs {

class UserModeTimers {
public:
  explicit UserModeTimers(bool MayOpenEvents);

  bool areAllowed() const { return Own && Guard.isReady(); }

  /// Starts the thread's timer, which fires repeatedly until disarm(). The
  /// thread must stay traced until the signal is suppressed. Returns the
  /// descriptor that the signal's si_fd will hold.
  int arm(pid_t Tid);
  void disarm(pid_t Tid);
  /// Call once no SIGSTOP from the timer can reach the program any more.
  void settle() { Guard.release(); }

  /// Opens the thread's timer if needed. Returns false if it cannot have one.
  /// With a fixed period, a thread that wakes would always stop at one point.
  bool prepare(pid_t Tid, const proc::TaskStatus &Status, bool HasRandomPeriod);
  void close(pid_t Tid) { ByThread.erase(Tid); }

private:
  /// Kept open, since opening a machine's first perf event takes milliseconds.
  FileDescriptor Own;
  StopGuard Guard;
  std::map<pid_t, FileDescriptor> ByThread;
  std::minstd_rand Random{std::random_device()()};
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_USERMODETIMERS_H
