//===- ThreadStopper.cpp - Stops a thread for one tick --------------------===//

#include "ThreadStopper.h"

#include "ShortTransfer.h"

#include "zbrs/Pmu/OpenEvent.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

namespace zbrs {

using namespace std::chrono_literals;

/// The user code that a thread runs while it is traced, at most.
constexpr Time TimerPeriod = 20us;
/// How soon a thread that has gone to sleep is let go.
constexpr Time CheckInterval = 250us;
/// How long a thread may wait for a CPU, or work in the kernel.
constexpr Time LongestWait = 20ms;

static FileDescriptor openTimer(pid_t Tid) {
  perf_event_attr Attr{.type = PERF_TYPE_SOFTWARE,
                       .config = PERF_COUNT_SW_TASK_CLOCK};
  Attr.sample_period = TimerPeriod.count();
  Attr.disabled = Attr.exclude_kernel = Attr.exclude_hv = true;
  return openEvent(Attr, Tid);
}

UserModeTimers::UserModeTimers(bool MayOpenEvents)
    : Own(MayOpenEvents ? openTimer(::getpid()) : FileDescriptor()) {}

int UserModeTimers::find(pid_t Tid, int Signal) {
  constexpr size_t MaxOpen = 16;
  if (!Own || !Signal)
    return -1;
  if (auto Known = ByThread.find(Tid);
      Known != ByThread.end() && Known->second.second == Signal)
    return Known->second.first.get();
  if (ByThread.size() >= MaxOpen)
    ByThread.erase(ByThread.begin());
  FileDescriptor Timer = openTimer(Tid);
  f_owner_ex Owner{F_OWNER_TID, Tid};
  if (!Timer || ::fcntl(Timer.get(), F_SETOWN_EX, &Owner) != 0 ||
      ::fcntl(Timer.get(), F_SETSIG, Signal) != 0 ||
      ::fcntl(Timer.get(), F_SETFL, O_ASYNC) != 0)
    return -1;
  return (ByThread[Tid] = {std::move(Timer), Signal}).first.get();
}

/// Go sends SIGURG to single threads, and ours could take the place of one.
/// SIGWINCH goes to a whole process, and to get one too many does no harm.
static int chooseSignal(const proc::TaskStatus &Status) {
  if (!Status.blocks(SIGURG) && !Status.catches(SIGURG))
    return SIGURG;
  return Status.blocks(SIGWINCH) ? 0 : SIGWINCH;
}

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
  return Stop{Info.si_status & 0xff, Info.si_status >> 8 != 0};
}

/// A thread that lives in long calls is thus rarely disturbed in them.
bool ThreadStopper::isSpared(pid_t Tid) {
  auto Known = Spared.find(Tid);
  if (Known == Spared.end())
    return false;
  if (Known->second == proc::readStat(Tid).UserTicks)
    return true;
  Spared.erase(Known);
  return false;
}

/// Takes back a signal that the thread blocked just before it came.
void ThreadStopper::withdraw(Tracee Thread, int Signal) {
  uint64_t Mask = Thread.signalMask();
  Thread.setSignalMask(~(uint64_t(1) << (Signal - 1)));
  Thread.resume(Tracee::Resume::Freely);
  await(Thread.tid(), [] { return true; });
  Thread.setSignalMask(Mask);
}

/// Hides from the program that a stop disturbed its system call. Even a signal
/// that it ignores wakes a thread that is traced.
void ThreadStopper::release(Tracee Thread, Stop Cause,
                            const ProcessMemory &Memory) {
  constexpr size_t MaxSpared = 1024;
  pid_t Tid = Thread.tid();
  int Signal = Cause.IsEvent ? 0 : Cause.Signal;
  // A handler or job control would have ended the call in any case.
  auto IsOurFault = [&] {
    return Cause.IsEvent ? Cause.Signal == SIGTRAP
                         : !proc::readStatus(Tid).catches(Signal);
  };
  while (!IsOver && IsOurFault()) {
    Thread.undoInterruption();
    std::optional<ShortTransfer> Transfer =
        ShortTransfer::begin(Thread, Memory);
    if (!Transfer)
      break;
    if (Spared.size() < MaxSpared)
      Spared[Tid] = proc::readStat(Tid).UserTicks;
    // After the recording, a transfer gets two seconds more.
    std::optional<Time> Deadline;
    auto MayGoOn = [&] {
      if (IsOver && !Deadline)
        Deadline = readClock() + 2s;
      if (Deadline && readClock() > *Deadline)
        Thread.interrupt();
      return true;
    };
    std::optional<Stop> Next;
    do {
      Thread.resume(Tracee::Resume::ToSystemCall, std::exchange(Signal, 0));
      if (!(Next = await(Tid, MayGoOn)))
        return;
    } while (Next->Signal == Tracee::SystemCallStop &&
             !Transfer->onSystemCallStop());
    if (Next->Signal == Tracee::SystemCallStop) {
      // A signal that has cut it short again is the next stop.
      if (!proc::readStatus(Tid).hasDeliverable())
        break;
      Thread.interrupt(); // Another thread may take that signal.
      Thread.resume(Tracee::Resume::Freely);
      if (!(Next = await(Tid, MayGoOn)))
        return;
    } else {
      Transfer->cancel();
    }
    Cause = *Next;
    Signal = Cause.IsEvent ? 0 : Cause.Signal;
  }
  IsAttached = !Thread.detach(Signal);
}

std::optional<Time> ThreadStopper::stop(pid_t Tid, const ProcessMemory &Memory,
                                        llvm::function_ref<void()> Visit) {
  proc::TaskStatus Status = proc::readStatus(Tid);
  if (!Status.IsRunnable || Status.TracerPid)
    return std::nullopt;
  int Signal = chooseSignal(Status), Timer = Timers.find(Tid, Signal);
  Tracee Thread(Tid);
  if ((Timer < 0 && isSpared(Tid)) || !Thread.seize(/*FollowsChildren=*/false))
    return std::nullopt;
  IsAttached = true;

  Time Deadline = readClock() + LongestWait;
  bool IsInterrupted = Timer < 0, IsBlocked = false;
  if (IsInterrupted)
    Thread.interrupt();
  else
    ::ioctl(Timer, PERF_EVENT_IOC_REFRESH, 1L);
  std::optional<Stop> Cause = await(Tid, [&] {
    if (IsInterrupted)
      return !IsOver;
    Status = proc::readStatus(Tid);
    IsBlocked = Status.blocks(Signal);
    if (Status.IsRunnable && !IsBlocked && readClock() < Deadline)
      return true;
    Timers.close(Tid);
    Status = proc::readStatus(Tid);
    IsBlocked =
        Status.IsRunnable && Status.blocks(Signal) && Status.hasPending(Signal);
    if (IsBlocked)
      Thread.interrupt();
    return IsInterrupted = IsBlocked;
  });
  bool IsTimer = Cause && Timer >= 0 && Cause->Signal == Signal &&
                 !Cause->IsEvent && Thread.signalDescriptor() == Timer;
  if (!IsTimer)
    Timers.close(Tid);
  if (!Cause)
    return std::nullopt;

  Time Start = readClock();
  bool IsInterrupt = Cause->IsEvent && Cause->Signal == SIGTRAP;
  if (IsInterrupt && IsBlocked)
    withdraw(Thread, Signal);
  if (IsTimer || IsInterrupt)
    Visit();
  Time Pause = readClock() - Start;
  if (IsTimer)
    IsAttached = !Thread.detach(0);
  else
    release(Thread, *Cause, Memory);
  return Pause;
}

} // namespace zbrs
