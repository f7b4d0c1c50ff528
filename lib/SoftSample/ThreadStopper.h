//===- ThreadStopper.h - Stops a thread for one sample --------------------===//
//
// The tracer attaches just before each stop, which a user-mode timer causes
// (see UserModeTimers.h). A thread with no timer gets PTRACE_INTERRUPT instead.
//
// The recorder may be killed at any moment. So only the timer's stop is reaped:
// a stop left unreaped still delivers the program's own signal.
//
// An interrupt can cut a blocking transfer short. The call is then repeated for
// the remaining data, and only the recorder can add the two results. So it sets
// PTRACE_O_EXITKILL meanwhile, and does this only to processes that it started.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H
#define ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H

#include "Tracee.h"
#include "UserModeTimers.h"

#include <atomic>

namespace zbrs {

/// Whether a thread with no timer may be stopped by PTRACE_INTERRUPT and, if
/// so, whether a read or write that this cuts short is then finished.
enum class InterruptPolicy : uint8_t {
  Never,
  CompleteTransfers,
  LeaveTransfersShort,
};

/// Use only on the creating thread, since ptrace ties a tracee to one thread.
class ThreadStopper {
public:
  /// \p AwaitsSleepers is as in SoftOptions.
  ThreadStopper(UserModeTimers &Timers, InterruptPolicy Policy,
                bool AwaitsSleepers, const std::atomic<bool> &IsOver)
      : Timers(Timers), Policy(Policy), AwaitsSleepers(AwaitsSleepers),
        IsOver(IsOver) {}

  /// Stops the thread, calls \p Visit unless the stop had another cause, and
  /// detaches. Returns the length of the pause, or nullopt if it did not stop.
  std::optional<Time> stop(pid_t Tid, llvm::function_ref<void()> Visit);

  /// Whether the tracer thread must exit now. PTRACE_DETACH needs a stop, so
  /// only that exit can detach a tracee that went to sleep instead of stopping.
  bool mustExit() const { return IsAttached; }

private:
  struct Stop {
    enum { Timer, Interrupt, JobControl, Signal, SystemCall, Exec } Cause;
    int Number; ///< The signal number.

    /// The program's own signal, to deliver when the thread resumes, or 0.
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
  bool AwaitsSleepers;
  const std::atomic<bool> &IsOver;
  Alarm Timeout;
  bool IsAttached = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_THREADSTOPPER_H
