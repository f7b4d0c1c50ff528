//===- ThreadStopper.h - Stops a thread for one tick ----------------------===//
//
// The thread is traced only from just before its stop, which its timer brings
// about. One that has no timer is interrupted wherever it is.
//
// The recorder may be killed at any moment. So only the timer's stop is reaped;
// another then still passes on the program's own signal. And no call is
// repeated for the rest of its data, as only the recorder could add up the two
// results.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H
#define ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H

#include "Tracee.h"
#include "UserModeTimers.h"

#include <atomic>

namespace zbrs {

/// Belongs to the thread that creates it, which is the tracer.
class ThreadStopper {
public:
  ThreadStopper(UserModeTimers &Timers, const std::atomic<bool> &IsOver)
      : Timers(Timers), IsOver(IsOver) {}

  /// Calls \p Visit while the thread is stopped by us, if it can be, and
  /// returns how long it then stood still. Returns nothing if it did not stop.
  std::optional<Time> stop(pid_t Tid, llvm::function_ref<void()> Visit);

  /// Detaching needs a stop, so a thread that has gone to sleep instead is let
  /// go only by the end of its tracer. That must then come at once.
  bool mustExit() const { return IsAttached; }

private:
  struct Stop {
    enum { Timer, Interrupt, JobControl, Signal } Cause;
    int Number; ///< Of the signal.
  };

  static std::optional<Stop> findStop(const siginfo_t &Info);
  std::optional<Stop> await(pid_t Tid, llvm::function_ref<bool()> MayStillStop);
  std::optional<Stop> stopByTimer(Tracee Thread);
  std::optional<Stop> stopByInterrupt(Tracee Thread);

  UserModeTimers &Timers;
  const std::atomic<bool> &IsOver;
  Alarm Timeout;
  bool IsAttached = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H
