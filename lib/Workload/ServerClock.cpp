//===- ServerClock.cpp - The CPU time of a server's processes -------------===//

#include "ServerClock.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Pmu/OpenEvent.h"

#include <unistd.h>

namespace zbrs {

void ServerClock::attach(pid_t Pid) {
  perf_event_attr Attr{};
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = PERF_COUNT_SW_TASK_CLOCK;
  // exclude_kernel needs no privilege, and task-clock still counts kernel time.
  Attr.inherit = Attr.exclude_kernel = Attr.exclude_hv = true;
  Counter = openEvent(Attr, Pid);
}

std::optional<double> ServerClock::read() const {
  uint64_t Nanoseconds = 0;
  if (::read(Counter.get(), &Nanoseconds, sizeof(Nanoseconds)) <= 0)
    return std::nullopt;
  return double(Nanoseconds) / 1e9;
}

void ServerClock::beginLoad(pid_t Root) {
  AtBegin = read().value_or(0);
  if (Counter)
    return;
  for (pid_t Pid : proc::listTrees({Root}))
    for (pid_t Tid : proc::listThreads(Pid))
      if (std::optional<proc::SchedStat> Stat = proc::readSchedStat(Tid);
          Stat && Pid != Root)
        AtBegin += std::chrono::duration<double>(Stat->Ran).count();
}

void ServerClock::endLoad() { AtEnd = read(); }

double ServerClock::secondsInLoad(double ReapedSeconds) const {
  return std::max(AtEnd.value_or(ReapedSeconds) - AtBegin, 0.0);
}

} // namespace zbrs
