//===- Plan.h - What the collector is to open -----------------------------===//

#ifndef ZBRS_PMU_PLAN_H
#define ZBRS_PMU_PLAN_H

#include "zbrs/Pmu/Source.h"
#include "zbrs/Support/Failure.h"

#include <linux/perf_event.h>
#include <optional>
#include <string>
#include <vector>

namespace zbrs {

/// In cycles a second.
constexpr uint64_t TypicalClockRate = 3'000'000'000;

struct PlannedEvent {
  std::string Name; ///< As perf spells it, such as "cpu/branch-brs/u".
  /// What to sample. The collector adds what depends on the target: inherit,
  /// disabled, enable_on_exec, the tracking bits, wake-ups and read_format.
  perf_event_attr Attr;
  /// The CPUs that have this PMU; empty for all of them.
  std::vector<unsigned> Cpus;
  /// This PMU cannot follow a task, as IBS before Linux 6.2. The collector
  /// opens it on each CPU, and keeps only the samples of the target.
  bool IsPerCpuOnly = false;

  bool HasDefaultRate = false;
  bool CountsTakenBranches = false;
  /// The PMU takes only multiples of this as a period.
  uint64_t PeriodUnit = 1;
  /// For a PMU's event with a fixed period: the event that counts what the
  /// period does, and goes on counting while the kernel throttles sampling.
  std::optional<perf_event_attr> Counter{};

  bool countsCycles() const {
    return Attr.type == PERF_TYPE_HARDWARE &&
           (Attr.config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_CPU_CYCLES;
  }
};

struct Plan {
  SourceKind Source;
  std::string Reason; ///< Why this source, as a phrase for the user.
  /// If there are several, each samples PERF_SAMPLE_IDENTIFIER.
  std::vector<PlannedEvent> Events;
  std::vector<Diagnostic> Warnings;
  /// The flags that make "perf record" open the same events.
  std::vector<std::string> PerfFlags{};
  /// The entries in the hardware's branch stacks; zero if it takes none.
  unsigned Depth = 0;
  bool MapsKernel = false; ///< As Request::Kernel.

  /// About how many taken branches of a program each recorded one stands for.
  /// The source must have events.
  double estimateBranchesPerEntry() const;
  std::string describe() const { return nameOf(Source) + " (" + Reason + ")"; }
};

} // namespace zbrs

#endif // ZBRS_PMU_PLAN_H
