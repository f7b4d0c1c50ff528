//===- Access.h - What the kernel lets this process sample ----------------===//
//
// Rights are found by trying them. Capabilities alone would mislead: root in a
// container has them all, and may still open nothing.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PMU_ACCESS_H
#define ZBRS_PMU_ACCESS_H

#include "zbrs/Pmu/Plan.h"

#include <optional>
#include <sys/types.h>

namespace zbrs {

/// What an event sees. Each needs more rights than the one before.
enum class Reach { OwnTasks, Kernel, AllTasks };

struct Access {
  /// The errno for an event of each reach, or 0 if it opens.
  int OwnTasksError = 0;
  int KernelError = 0;
  int AllTasksError = 0;
  /// Missing if the kernel has no perf events.
  std::optional<int> Paranoid;
  bool HasSeccompFilter = false;
  uint64_t MaxFrequency = 100'000;
  /// What a user's rings may take on each CPU, in KiB.
  uint64_t RingAllowance = 516;
  /// What they may take beyond that, in KiB; missing if there is no limit.
  std::optional<uint64_t> LockedMemoryLimit;

  /// Says why events of this reach do not open, and what would let them.
  Error require(Reach Wanted) const;
};

Access probeAccess();

/// Whether opening \p Attr takes Reach::Kernel.
bool seesKernel(const perf_event_attr &Attr);

/// Explains the errno \p Code that perf_event_open gave for \p Event on the
/// task \p Pid, which is -1 for all tasks.
Error explainOpenFailure(int Code, const PlannedEvent &Event, pid_t Pid,
                         const Access &Rights = probeAccess());

/// Opens \p Event on this process and closes it again.
Error tryEvent(const PlannedEvent &Event, const Access &Rights);

} // namespace zbrs

#endif // ZBRS_PMU_ACCESS_H
