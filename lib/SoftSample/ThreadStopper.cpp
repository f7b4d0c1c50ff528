//===- ThreadStopper.cpp - Stops a thread for one tick --------------------===//

#include "ThreadStopper.h"

#include <sys/wait.h>
#include <thread>

namespace zbrs {

using namespace std::chrono_literals;

/// How soon a thread that has gone to sleep is let go.
constexpr Time CheckInterval = 250us;
/// How long a thread may wait for a CPU, or work in the kernel.
constexpr Time LongestWait = 20ms;

/// Leaves the thread's status for a later wait to find. Returns false if this
/// wait was interrupted.
static bool peek(pid_t Tid, siginfo_t &Info, int Flags) {
  return ::waitid(P_PID, Tid, &Info,
                  Flags | WSTOPPED | WEXITED | WNOWAIT | __WALL) == 0 ||
         errno != EINTR;
}

std::optional<ThreadStopper::Stop>
ThreadStopper::findStop(const siginfo_t &Info) {
  if (!Info.si_pid || Info.si_code != CLD_TRAPPED)
    return std::nullopt;
  int Signal = Info.si_status & 0xff;
  if (Signal == Info.si_status)
    return Stop{Stop::Signal, Signal};
  return Stop{Signal == SIGTRAP ? Stop::Interrupt : Stop::JobControl, Signal};
}

std::optional<ThreadStopper::Stop>
ThreadStopper::await(pid_t Tid, llvm::function_ref<bool()> MayStillStop) {
  siginfo_t Info{};
  for (Time Interval = CheckInterval; true;
       Interval = std::min(2 * Interval, LongestWait)) {
    Timeout.repeat(Interval);
    if (peek(Tid, Info, 0))
      break;
    if (!MayStillStop()) {
      peek(Tid, Info, WNOHANG);
      break;
    }
  }
  Timeout.repeat(0ns);
  return findStop(Info);
}

std::optional<ThreadStopper::Stop>
ThreadStopper::stopByInterrupt(Tracee Thread) {
  Thread.interrupt();
  return await(Thread.tid(), [&] { return !IsOver; });
}

std::optional<ThreadStopper::Stop> ThreadStopper::stopByTimer(Tracee Thread) {
  pid_t Tid = Thread.tid();
  Time Deadline = readClock() + LongestWait;
  int Timer = Timers.arm(Tid);
  std::optional<Stop> Last = await(Tid, [&] {
    return proc::readStatus(Tid).IsRunnable && readClock() < Deadline;
  });
  Timers.disarm(Tid);

  auto IsPending = [&] {
    proc::TaskStatus Status = proc::readStatus(Tid);
    return !Status.IsDead && Status.hasPending(SIGSTOP);
  };
  // The timer may have fired just before another stop, or since the wait ended.
  // Job control discards its signal with the next SIGCONT.
  siginfo_t Info{};
  while (!Last || Last->Cause != Stop::JobControl) {
    if (Last && Last->Number == SIGSTOP && Thread.signalDescriptor() == Timer) {
      // Once it is reaped, this stop passes nothing on.
      ::waitid(P_PID, Tid, &Info, WSTOPPED | WNOHANG | __WALL);
      Timers.settle();
      return Stop{Stop::Timer, SIGSTOP};
    }
    if (IsPending()) {
      if (Last) {
        Thread.undoInterruption();
        Thread.resume(Tracee::Resume::Freely,
                      Last->Cause == Stop::Signal ? Last->Number : 0);
      }
      Last = await(Tid, IsPending);
      continue;
    }
    if (Last)
      break;
    peek(Tid, Info, WNOHANG);
    Last = findStop(Info);
    if (!Last)
      break;
  }
  Timers.settle();
  Timers.close(Tid);
  return Last;
}

/// A thread that is in a long blocking transfer sleeps very often, and an
/// interrupt would cut the transfer short.
static bool keepsRunning(pid_t Tid, const proc::TaskStatus &Before) {
  std::this_thread::sleep_for(50us);
  proc::TaskStatus After = proc::readStatus(Tid);
  return After.IsRunnable && After.Sleeps == Before.Sleeps;
}

std::optional<Time> ThreadStopper::stop(pid_t Tid,
                                        llvm::function_ref<void()> Visit) {
  proc::TaskStatus Status = proc::readStatus(Tid);
  if (!Status.IsRunnable || Status.TracerPid)
    return std::nullopt;
  bool HasTimer = Timers.prepare(Tid, Status);
  Tracee Thread(Tid);
  if ((!HasTimer && !keepsRunning(Tid, Status)) ||
      !Thread.seize(/*FollowsChildren=*/false))
    return std::nullopt;
  IsAttached = true;
  std::optional<Stop> Stopped =
      HasTimer ? stopByTimer(Thread) : stopByInterrupt(Thread);
  if (!Stopped)
    return std::nullopt;

  Time Start = readClock();
  // Even a signal that the program ignores wakes a thread that is traced.
  if (Stopped->Cause == Stop::Interrupt || Stopped->Cause == Stop::Signal)
    Thread.undoInterruption();
  if (Stopped->Cause == Stop::Timer || Stopped->Cause == Stop::Interrupt)
    Visit();
  Time Pause = readClock() - Start;
  IsAttached =
      !Thread.detach(Stopped->Cause == Stop::Signal ? Stopped->Number : 0);
  return Pause;
}

} // namespace zbrs
