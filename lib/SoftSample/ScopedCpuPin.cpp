//===- ScopedCpuPin.cpp - Keeps a stepped thread on the core of its tracer ===//

#include "ScopedCpuPin.h"

namespace zbrs {

// The tracer's own affinity is restored when its last ScopedCpuPin ends.
static thread_local unsigned OpenPins;
static thread_local cpu_set_t TracerCores;

static bool getCores(pid_t Tid, cpu_set_t &Cores) {
  return ::sched_getaffinity(Tid, sizeof(Cores), &Cores) == 0;
}

static bool setCores(pid_t Tid, const cpu_set_t &Cores) {
  return ::sched_setaffinity(Tid, sizeof(Cores), &Cores) == 0;
}

ScopedCpuPin::ScopedCpuPin(pid_t Tid) : Tid(Tid) {
  int Core = ::sched_getcpu();
  if (Core < 0 || !getCores(Tid, Own) || !CPU_ISSET(Core, &Own))
    return;
  CPU_ZERO(&Pinned);
  CPU_SET(Core, &Pinned);
  IsPinned = setCores(Tid, Pinned);
  if (IsPinned && OpenPins++ == 0 && getCores(0, TracerCores))
    setCores(0, Pinned);
}

ScopedCpuPin::~ScopedCpuPin() {
  if (!IsPinned)
    return;
  // Restore the affinity only if the program has not changed it meanwhile.
  cpu_set_t Current;
  if (getCores(Tid, Current) && CPU_EQUAL(&Current, &Pinned))
    setCores(Tid, Own);
  if (--OpenPins == 0)
    setCores(0, TracerCores);
}

} // namespace zbrs
