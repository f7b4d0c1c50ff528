//===- Rules.h - When perf_event_open fails -------------------------------===//
//
// The checks of Linux, in its order: the first that fails decides. A rule's
// letter says whose it is: G and T the generic code's, before and after the
// PMU's; X any x86, A AMD, B BRS, L LbrExtV2, I Intel, R Arm, S IBS; M mmap.
// Counter constraints, cgroups and competing users of a PMU are not modelled.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TEST_KERNEL_DOUBLE_RULES_H
#define ZBRS_TEST_KERNEL_DOUBLE_RULES_H

#include "Machine.h"

#include <linux/perf_event.h>
#include <optional>

namespace zbrs::kernel {

enum class Pmu { Software, Core, Atom, IbsOp };

struct Event {
  perf_event_attr Attr;
  int Pid;
  int Cpu;
  std::optional<uint64_t> LeaderConfig; ///< Of a group's member.
  Pmu Owner = Pmu::Software;
};

struct Rejection {
  const char *Rule;
  int Code;
};
using Verdict = std::optional<Rejection>;

/// Like the kernel, completes \p Opened with its PMU and privilege levels.
Verdict judgeOpen(const Setup &World, Event &Opened, unsigned long Flags);

/// \p Pages includes the control page; \p PagesInUse are those of other rings.
Verdict judgeMap(const Setup &World, const Event &Mapped, int Flags,
                 uint64_t Pages, uint64_t PagesInUse);

} // namespace zbrs::kernel

#endif // ZBRS_TEST_KERNEL_DOUBLE_RULES_H
