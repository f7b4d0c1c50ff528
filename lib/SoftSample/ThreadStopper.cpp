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

/// The first interval at which to check that an awaited thread can still stop.
constexpr Time CheckInterval = 250us;
/// How long to await a thread that is waiting for a CPU or is in the kernel.
constexpr Time LongestWait = 20ms;

/// Waits for the thread without consuming its status. Returns false if a signal
/// interrupted the wait.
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
  // Detaching during an exec can lose set-id privileges unless the tracer is
  // root. So wait longer, also for a runnable thread, whose current system call
  // /proc does not show.
  bool MayLosePrivilege = ::geteuid() != 0;
  Time Deadline = readClock() + (MayLosePrivilege ? 1s : LongestWait);
  Time SleepDeadline = readClock() + LongestWait;
  int Timer = Timers.arm(Tid);
  std::optional<Stop> Last = await(Tid, [&] {
    return readClock() < Deadline &&
           ((AwaitsSleepers && readClock() < SleepDeadline) ||
            proc::readStatus(Tid).IsRunnable ||
            (MayLosePrivilege && proc::mayBeInExec(Tid)));
  });
  Timers.disarm(Tid);
  auto IsOurs = [&] {
    return Last && Last->Number == SIGSTOP &&
           Thread.signalDescriptor() == Timer;
  };
  auto Claim = [&] {
    // Reap the stop, so that its SIGSTOP is not delivered if the recorder dies.
    siginfo_t Info;
    ::waitid(P_PID, Tid, &Info, WSTOPPED | WNOHANG | __WALL);
    Timers.settle();
    return Stop{Stop::Timer, SIGSTOP};
  };
  if (IsOurs())
    return Claim();
  // Close the timer, so that no further SIGSTOP can be sent after this point.
  Timers.close(Tid);

  // Detaching with SIGSTOP pending would stop the program. So assume that it is
  // pending if the status cannot be read, as when descriptors run out.
  auto MayBePending = [&] {
    proc::TaskStatus Status = proc::readStatus(Tid);
    return Status.Pid ? !Status.IsDead && Status.hasPending(SIGSTOP)
                      : proc::exists(Tid);
  };
  // Drain a SIGSTOP that the timer sent just before another stop or after the
  // wait. In a job-control stop there is no need: the next SIGCONT discards it.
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

/// Resumes a read or write that the stop \p Last cut short. Returns the stop at
/// which the call is over, or nullopt if the thread ends.
std::optional<ThreadStopper::Stop>
ThreadStopper::completeTransfer(Tracee Thread, Stop Last) {
  // Once the recording ends, limit the wait: the pipe's reader may be gone.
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
  // A signal handler or job control would cut the call short without tracing
  // too, so leave the partial count in those cases.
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
  // The first exec has yet to store its result in rax; stop again after it.
  Thread.interrupt();
  Thread.resume(Tracee::Resume::Freely);
  std::optional<Stop> Last = await(Thread.tid(), [] { return true; });
  if (Last)
    Thread.setRegisters(*Call);
  return Last;
}

/// Whether the thread runs for 50 us without sleeping. One that sleeps so often
/// is probably in a system call, where an interrupt would yield no sample.
static bool keepsRunning(pid_t Tid, const proc::TaskStatus &Before) {
  std::this_thread::sleep_for(50us);
  proc::TaskStatus After = proc::readStatus(Tid);
  return After.IsRunnable && After.Sleeps == Before.Sleeps;
}

std::optional<Time> ThreadStopper::stop(pid_t Tid,
                                        llvm::function_ref<void()> Visit) {
  proc::TaskStatus Status = proc::readStatus(Tid);
  if (!(Status.IsRunnable || (AwaitsSleepers && !Status.IsDead)) ||
      Status.TracerPid)
    return std::nullopt;
  bool HasTimer =
      Timers.prepare(Tid, Status, /*HasRandomPeriod=*/AwaitsSleepers);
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
  // Under ptrace, even a signal that the program ignores interrupts a call.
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
