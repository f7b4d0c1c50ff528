//===- UserModeTimers.cpp - Timers that stop a thread in user code --------===//

#include "UserModeTimers.h"

#include "zbrs/Pmu/OpenEvent.h"

#include <fcntl.h>
#include <sys/ioctl.h>

namespace zbrs {

static FileDescriptor openTimer(pid_t Tid) {
  perf_event_attr Attr{.type = PERF_TYPE_SOFTWARE,
                       .config = PERF_COUNT_SW_TASK_CLOCK};
  // In nanoseconds, and the least that the kernel takes. A thread that blocks
  // the signal now and then is stopped at its next chance, before it can
  // collect another.
  Attr.sample_period = 10'000;
  Attr.disabled = Attr.exclude_kernel = Attr.exclude_hv = true;
  return openEvent(Attr, Tid);
}

/// Go sends SIGURG to single threads, and ours could take the place of one.
/// SIGWINCH goes to a whole process, and to get one too many does no harm.
static int chooseSignal(const proc::TaskStatus &Status) {
  if (!Status.blocks(SIGURG) && !Status.catches(SIGURG))
    return SIGURG;
  return Status.blocks(SIGWINCH) ? 0 : SIGWINCH;
}

// PERF_EVENT_IOC_REFRESH would make the timer fire once and save a call. But
// the kernel then stops the event from its own hrtimer's handler, and on Linux
// 6.16 and 6.17 that waits for itself with interrupts off (from commit
// 18dbcbfabfff to eb3182ef0405).
void UserModeTimers::Timer::arm() const {
  ::ioctl(File.get(), PERF_EVENT_IOC_ENABLE, 0L);
}

void UserModeTimers::Timer::disarm() const {
  ::ioctl(File.get(), PERF_EVENT_IOC_DISABLE, 0L);
}

UserModeTimers::UserModeTimers(bool MayOpenEvents)
    : Own(MayOpenEvents ? openTimer(::getpid()) : FileDescriptor()) {}

void UserModeTimers::noteBlocked(pid_t Tid, const proc::TaskStatus &Status) {
  constexpr size_t MaxBlockers = 1024;
  // Only the C library can block this signal. It does so while it starts a
  // thread or a process, and waits for no signal meanwhile.
  constexpr int CancelSignal = 32;
  if (Status.blocks(CancelSignal))
    return;
  close(Tid);
  if (Blockers.size() == MaxBlockers)
    Blockers.erase(Blockers.begin());
  Blockers.push_back(Tid);
}

const UserModeTimers::Timer *
UserModeTimers::find(pid_t Tid, const proc::TaskStatus &Status) {
  constexpr size_t MaxOpen = 16, FirstLooks = 8;
  if (!Own || llvm::is_contained(Blockers, Tid))
    return nullptr;
  int Signal = chooseSignal(Status);
  if (auto Known = ByThread.find(Tid); Known != ByThread.end()) {
    if (Known->second.Signal == Signal)
      return &Known->second;
    if (Status.blocks(Known->second.Signal)) {
      noteBlocked(Tid, Status);
      return nullptr;
    }
  }
  if (!Signal)
    return nullptr;
  for (size_t I = 0; I < FirstLooks; ++I)
    if (proc::TaskStatus Later = proc::readStatus(Tid); Later.blocks(Signal)) {
      noteBlocked(Tid, Later);
      return nullptr;
    }

  if (ByThread.size() >= MaxOpen)
    ByThread.erase(ByThread.begin());
  FileDescriptor File = openTimer(Tid);
  f_owner_ex Owner{F_OWNER_TID, Tid};
  if (!File || ::fcntl(File.get(), F_SETOWN_EX, &Owner) != 0 ||
      ::fcntl(File.get(), F_SETSIG, Signal) != 0 ||
      ::fcntl(File.get(), F_SETFL, O_ASYNC) != 0)
    return nullptr;
  return &(ByThread[Tid] = {std::move(File), Signal});
}

} // namespace zbrs
