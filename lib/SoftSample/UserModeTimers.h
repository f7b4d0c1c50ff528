//===- UserModeTimers.h - Timers that stop a thread in user code ----------===//
//
// A perf timer that counts only in user mode sends its thread a signal, so no
// system call is interrupted. The signal is SIGSTOP, which the tracer takes
// away again. A program could block any other, and find it later.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_USERMODETIMERS_H
#define ZBRS_LIB_SOFTSAMPLE_USERMODETIMERS_H

#include "Clock.h"
#include "StopGuard.h"

#include "zbrs/Collect/ProcFs.h"

namespace zbrs {

class UserModeTimers {
public:
  explicit UserModeTimers(bool MayOpenEvents);

  bool areAllowed() const { return Own && Guard.isReady(); }

  /// Starts the timer of the thread, which must be traced from now until its
  /// signal has been taken away. Returns the descriptor that the signal will
  /// name. The timer fires again and again until disarm().
  int arm(pid_t Tid);
  void disarm(pid_t Tid);
  /// No signal of the timer is pending any more, or can be passed on.
  void settle() { Guard.release(); }

  /// Returns false if the thread cannot have a timer now.
  bool prepare(pid_t Tid, const proc::TaskStatus &Status);
  void close(pid_t Tid) { ByThread.erase(Tid); }

private:
  /// The first event on a machine takes milliseconds to open, so one is kept.
  FileDescriptor Own;
  StopGuard Guard;
  std::map<pid_t, FileDescriptor> ByThread;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_USERMODETIMERS_H
