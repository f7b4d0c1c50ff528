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

std::optional<ThreadStopper::Stop>
ThreadStopper::await(pid_t Tid, llvm::function_ref<bool()> MayStillStop) {
  siginfo_t Info{};
  auto Wait = [&](int Flags) {
    return ::waitid(P_PID, Tid, &Info,
                    Flags | WSTOPPED | WEXITED | WNOWAIT | __WALL) == 0;
  };
  for (Time Interval = CheckInterval; true;
       Interval = std::min(2 * Interval, LongestWait)) {
    Timeout.repeat(Interval);
    if (Wait(0) || errno != EINTR)
      break;
    if (!MayStillStop()) {
      Wait(WNOHANG);
      break;
    }
  }
  Timeout.repeat(0ns);
  if (!Info.si_pid || Info.si_code != CLD_TRAPPED)
    return std::nullopt;
  int Signal = Info.si_status & 0xff;
  if (Signal == Info.si_status)
    return Stop{Stop::Signal, Signal};
  return Stop{Signal == SIGTRAP ? Stop::Interrupt : Stop::JobControl, Signal};
}

std::optional<ThreadStopper::Stop>
ThreadStopper::stopByInterrupt(Tracee Thread) {
  Thread.interrupt();
  return await(Thread.tid(), [&] { return !IsOver; });
}

std::optional<ThreadStopper::Stop>
ThreadStopper::stopByTimer(Tracee Thread, const UserModeTimers::Timer &Own) {
  pid_t Tid = Thread.tid();
  int Signal = Own.Signal;
  Time Deadline = readClock() + LongestWait;
  Own.arm();
  std::optional<Stop> First = await(Tid, [&] {
    proc::TaskStatus Status = proc::readStatus(Tid);
    return Status.IsRunnable && !Status.blocks(Signal) &&
           readClock() < Deadline;
  });
  Own.disarm();
  if (First && First->Cause == Stop::Signal && First->Number == Signal &&
      Thread.signalDescriptor() == Own.File.get())
    return Stop{Stop::Timer, Signal};

  Timers.close(Tid);
  proc::TaskStatus Status = proc::readStatus(Tid);
  if (First || !Status.blocks(Signal))
    return First;
  Timers.noteBlocked(Tid, Status);
  if (!Status.IsRunnable || !Status.hasPending(Signal))
    return std::nullopt;
  // Take the signal back, by letting it alone through.
  std::optional<Stop> Second = stopByInterrupt(Thread);
  if (!Second || Second->Cause != Stop::Interrupt)
    return Second;
  if (uint64_t Mask = Thread.signalMask(), Bit = uint64_t(1) << (Signal - 1);
      (Mask & Bit) && proc::readStatus(Tid).hasPending(Signal)) {
    Thread.setSignalMask(~Bit);
    Thread.resume(Tracee::Resume::Freely);
    await(Tid, [] { return true; });
    Thread.setSignalMask(Mask);
  }
  return Second;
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
  const UserModeTimers::Timer *Own = Timers.find(Tid, Status);
  Tracee Thread(Tid);
  if ((!Own && !keepsRunning(Tid, Status)) ||
      !Thread.seize(/*FollowsChildren=*/false))
    return std::nullopt;
  IsAttached = true;
  std::optional<Stop> Stopped =
      Own ? stopByTimer(Thread, *Own) : stopByInterrupt(Thread);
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
