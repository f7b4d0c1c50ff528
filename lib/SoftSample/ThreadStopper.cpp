//===- ThreadStopper.cpp - Stops a thread for one tick --------------------===//

#include "ThreadStopper.h"

#include "RepeatedExec.h"
#include "ShortTransfer.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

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
    return Stop{Signal == Tracee::SystemCallStop ? Stop::SystemCall
                                                 : Stop::Signal,
                Signal};
  if (Info.si_status >> 8 == PTRACE_EVENT_EXEC)
    return Stop{Stop::Exec, Signal};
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
  // To let go of a thread in mid-exec can cost it a privilege, unless the
  // tracer has them all. One that waits for a CPU does not show which call it
  // is in.
  bool MayLosePrivilege = ::geteuid() != 0;
  Time Deadline = readClock() + (MayLosePrivilege ? 1s : LongestWait);
  int Timer = Timers.arm(Tid);
  std::optional<Stop> Last = await(Tid, [&] {
    return readClock() < Deadline &&
           (proc::readStatus(Tid).IsRunnable ||
            (MayLosePrivilege && proc::mayBeInExec(Tid)));
  });
  Timers.disarm(Tid);
  auto IsOurs = [&] {
    return Last && Last->Number == SIGSTOP &&
           Thread.signalDescriptor() == Timer;
  };
  auto Claim = [&] {
    // Once it is reaped, this stop passes nothing on.
    siginfo_t Info;
    ::waitid(P_PID, Tid, &Info, WSTOPPED | WNOHANG | __WALL);
    Timers.settle();
    return Stop{Stop::Timer, SIGSTOP};
  };
  if (IsOurs())
    return Claim();
  // Once the timer is closed, the kernel has sent all that it will.
  Timers.close(Tid);

  // To let go with the signal pending would stop the program. So that is
  // assumed if its status cannot be read, as for want of a descriptor.
  auto MayBePending = [&] {
    proc::TaskStatus Status = proc::readStatus(Tid);
    return Status.Pid ? !Status.IsDead && Status.hasPending(SIGSTOP)
                      : proc::exists(Tid);
  };
  // The timer may have fired just before another stop, or since the wait ended.
  // Job control discards its signal with the next SIGCONT.
  siginfo_t Info{};
  while (!IsOurs() && !(Last && Last->Cause == Stop::JobControl)) {
    if (MayBePending()) {
      if (Last) {
        Thread.undoInterruption();
        Thread.resume(Tracee::Resume::Freely, Last->ownSignal());
      }
      Last = await(Tid, MayBePending);
      continue;
    }
    if (Last)
      break;
    peek(Tid, Info, WNOHANG);
    Last = findStop(Info);
    if (!Last)
      break;
  }
  if (IsOurs())
    return Claim();
  Timers.settle();
  return Last;
}

/// Returns the stop at which the call is over, or nothing if the thread ends.
std::optional<ThreadStopper::Stop>
ThreadStopper::completeTransfer(Tracee Thread, Stop Last) {
  // A process that outlives the recording may have no reader left.
  constexpr Time Grace = 2s;
  pid_t Tid = Thread.tid();
  Time Deadline = Time::max();
  auto KeepsWaiting = [&] {
    if (IsOver)
      Deadline = std::min(Deadline, readClock() + Grace);
    if (readClock() > Deadline)
      Thread.interrupt();
    return true;
  };
  // A handler or job control ends the call in a program that is not traced,
  // too.
  while (Last.Cause != Stop::JobControl && readClock() < Deadline &&
         !(Last.ownSignal() && proc::readStatus(Tid).catches(Last.Number))) {
    std::optional<ShortTransfer> Transfer =
        ShortTransfer::find(Thread, ProcessMemory(Tid));
    if (!Transfer)
      break;
    Thread.tieToTracer();
    Transfer->begin();
    do {
      Thread.resume(Tracee::Resume::ToSystemCall, Last.ownSignal());
      std::optional<Stop> Next = await(Tid, KeepsWaiting);
      if (!Next)
        return Next;
      Last = *Next;
    } while (Last.Cause == Stop::SystemCall && !Transfer->onSystemCallStop());
    if (Last.Cause != Stop::SystemCall)
      Transfer->cancel();
    else if (!Transfer->wasCutShort())
      break;
  }
  return Last;
}

std::optional<ThreadStopper::Stop>
ThreadStopper::restorePrivilege(Tracee Thread, Stop AtExec) {
  std::optional<Registers> Call = planRepeatedExec(Thread);
  if (!Call)
    return AtExec;
  // The kernel has yet to write the result of the first exec to a register.
  Thread.interrupt();
  Thread.resume(Tracee::Resume::Freely);
  std::optional<Stop> Last = await(Thread.tid(), [] { return true; });
  if (Last)
    Thread.setRegisters(*Call);
  return Last;
}

/// A thread that sleeps this often is most likely in a system call, and has no
/// code ahead of it to interpret.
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
  if ((!HasTimer &&
       (Policy == InterruptPolicy::Never || !keepsRunning(Tid, Status))) ||
      !Thread.seize(/*FollowsChildren=*/false))
    return std::nullopt;
  IsAttached = true;
  std::optional<Stop> Stopped =
      HasTimer ? stopByTimer(Thread) : stopByInterrupt(Thread);
  if (!Stopped)
    return std::nullopt;

  Time Start = readClock();
  // Even a signal that the program ignores wakes a thread that is traced.
  bool MayBeInCall =
      Stopped->Cause == Stop::Interrupt || Stopped->Cause == Stop::Signal;
  if (MayBeInCall)
    Thread.undoInterruption();
  if (Stopped->Cause == Stop::Timer || Stopped->Cause == Stop::Interrupt)
    Visit();
  Time Pause = readClock() - Start;
  if (Stopped->Cause == Stop::Exec)
    Stopped = restorePrivilege(Thread, *Stopped);
  else if (MayBeInCall && Policy == InterruptPolicy::CompleteTransfers)
    Stopped = completeTransfer(Thread, *Stopped);
  IsAttached = !Stopped || !Thread.detach(Stopped->ownSignal());
  return Pause;
}

} // namespace zbrs
