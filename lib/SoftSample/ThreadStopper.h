//===- ThreadStopper.h - Stops a thread for one tick ----------------------===//
//
// The thread is traced only from just before its stop, which its timer brings
// about. One that has no timer is interrupted wherever it is.
//
// The recorder may be killed at any moment. So only the timer's stop is reaped;
// another then still passes on the program's own signal.
//
// An interrupt can cut a blocking transfer short. The call is then repeated for
// the rest of its data, and only the recorder can add up the two results. So a
// process is tied to the recorder meanwhile, which only its own may be.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H
#define ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H

#include "Tracee.h"
#include "UserModeTimers.h"

#include <atomic>

namespace zbrs {

/// What may be done to a thread that has no timer.
enum class InterruptPolicy : uint8_t {
  Never,
  CompleteTransfers,
  LeaveTransfersShort,
};

/// Belongs to the thread that creates it, which is the tracer.
class ThreadStopper {
public:
  ThreadStopper(UserModeTimers &Timers, InterruptPolicy Policy,
                const std::atomic<bool> &IsOver)
      : Timers(Timers), Policy(Policy), IsOver(IsOver) {}

  /// Calls \p Visit while the thread is stopped by us, if it can be, and
  /// returns how long it then stood still. Returns nothing if it did not stop.
  std::optional<Time> stop(pid_t Tid, llvm::function_ref<void()> Visit);

  /// Detaching needs a stop, so a thread that has gone to sleep instead is let
  /// go only by the end of its tracer. That must then come at once.
  bool mustExit() const { return IsAttached; }

private:
  struct Stop {
    enum { Timer, Interrupt, JobControl, Signal, SystemCall, Exec } Cause;
    int Number; ///< Of the signal.

    /// The one that the thread is to get as it goes on.
    int ownSignal() const { return Cause == Signal ? Number : 0; }
  };

  static std::optional<Stop> findStop(const siginfo_t &Info);
  std::optional<Stop> await(pid_t Tid, llvm::function_ref<bool()> MayStillStop);
  std::optional<Stop> stopByTimer(Tracee Thread);
  std::optional<Stop> stopByInterrupt(Tracee Thread);
  std::optional<Stop> completeTransfer(Tracee Thread, Stop Last);
  std::optional<Stop> restorePrivilege(Tracee Thread, Stop AtExec);

  UserModeTimers &Timers;
  InterruptPolicy Policy;
  const std::atomic<bool> &IsOver;
  Alarm Timeout;
  bool IsAttached = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H
