//===- ThreadStopper.h - Stops a thread for one tick ----------------------===//
//
// The thread is traced only from just before its stop. A perf timer that counts
// only in user mode then sends it a signal, so no system call is interrupted.
// The signal is one that is ignored by default, in case the recorder dies
// first. A stop is never reaped, so such a death also passes on the program's
// own signal.
//
// Without such a timer the thread is interrupted wherever it is, and a call
// that this disturbs is restarted or completed.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H
#define ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H

#include "Clock.h"
#include "Tracee.h"

#include "zbrs/Collect/ProcFs.h"

#include <atomic>

namespace zbrs {

/// The timers of the threads that were stopped lately.
class UserModeTimers {
public:
  /// Finds out whether the kernel allows them.
  explicit UserModeTimers(bool MayOpenEvents);

  /// Returns a descriptor, or -1.
  int find(pid_t Tid, int Signal);
  void close(pid_t Tid) { ByThread.erase(Tid); }

private:
  /// The first event on a machine takes milliseconds to open, so one is kept.
  FileDescriptor Own;
  std::map<pid_t, std::pair<FileDescriptor, int>> ByThread;
};

/// Belongs to the thread that creates it, which is the tracer.
class ThreadStopper {
public:
  ThreadStopper(UserModeTimers &Timers, const std::atomic<bool> &IsOver)
      : Timers(Timers), IsOver(IsOver) {}

  /// Calls \p Visit while the thread is stopped in user code, if it can be, and
  /// returns how long it then stood still. Returns nothing if it did not stop.
  std::optional<Time> stop(pid_t Tid, const ProcessMemory &Memory,
                           llvm::function_ref<void()> Visit);

  /// Detaching needs a stop, so a thread that has gone to sleep instead is let
  /// go only by the end of its tracer. That must then come at once.
  bool mustExit() const { return IsAttached; }

private:
  struct Stop {
    int Signal;
    bool IsEvent; ///< An interrupt, or job control.
  };

  std::optional<Stop> await(pid_t Tid, llvm::function_ref<bool()> MayStillStop);
  bool isSpared(pid_t Tid);
  void withdraw(Tracee Thread, int Signal);
  void release(Tracee Thread, Stop Cause, const ProcessMemory &Memory);

  UserModeTimers &Timers;
  const std::atomic<bool> &IsOver;
  Alarm Timeout;
  bool IsAttached = false;
  /// The threads whose calls were disturbed, with their user time by then.
  std::map<pid_t, uint64_t> Spared;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H
