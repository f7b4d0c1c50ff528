//===- UserModeTimers.cpp - Timers that stop a thread in user code --------===//

#include "UserModeTimers.h"

#include "zbrs/Pmu/OpenEvent.h"

#include <fcntl.h>
#include <sys/ioctl.h>

namespace zbrs {

/// In nanoseconds of the thread's CPU time.
constexpr uint64_t ShortestPeriod = 20'000, LongestPeriod = 100'000;

static FileDescriptor openTimer(pid_t Tid, uint64_t Period = ShortestPeriod) {
  perf_event_attr Attr{.type = PERF_TYPE_SOFTWARE,
                       .config = PERF_COUNT_SW_TASK_CLOCK};
  Attr.sample_period = Period;
  Attr.disabled = Attr.exclude_kernel = Attr.exclude_hv = true;
  return openEvent(Attr, Tid);
}

UserModeTimers::UserModeTimers(bool MayOpenEvents)
    : Own(MayOpenEvents ? openTimer(::getpid()) : FileDescriptor()) {}

// PERF_EVENT_IOC_REFRESH would make the timer fire once and save a call. But
// the kernel then stops the event from its own hrtimer handler, which deadlocks
// with interrupts off on Linux 6.16 and 6.17 (from kernel commit 18dbcbfabfff
// to eb3182ef0405).
int UserModeTimers::arm(pid_t Tid) {
  int Timer = ByThread.at(Tid).get();
  Guard.protect(Tid);
  ::ioctl(Timer, PERF_EVENT_IOC_ENABLE, 0L);
  return Timer;
}

void UserModeTimers::disarm(pid_t Tid) {
  ::ioctl(ByThread.at(Tid).get(), PERF_EVENT_IOC_DISABLE, 0L);
}

bool UserModeTimers::prepare(pid_t Tid, const proc::TaskStatus &Status,
                             bool HasRandomPeriod) {
  constexpr size_t MaxOpen = 16;
  // Sending SIGSTOP would discard a SIGCONT that the program has yet to handle.
  if (!areAllowed() || Status.mayReceive(SIGCONT))
    return false;
  if (ByThread.contains(Tid))
    return true;
  if (ByThread.size() >= MaxOpen)
    ByThread.erase(ByThread.begin());
  FileDescriptor File = openTimer(
      Tid, std::uniform_int_distribution(
               ShortestPeriod,
               HasRandomPeriod ? LongestPeriod : ShortestPeriod)(Random));
  f_owner_ex Owner{F_OWNER_TID, Tid};
  if (!File || ::fcntl(File.get(), F_SETOWN_EX, &Owner) != 0 ||
      ::fcntl(File.get(), F_SETSIG, SIGSTOP) != 0 ||
      ::fcntl(File.get(), F_SETFL, O_ASYNC) != 0)
    return false;
  ByThread[Tid] = std::move(File);
  return true;
}

} // namespace zbrs
