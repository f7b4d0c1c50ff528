//===- Plan.h - What the collector is to open -----------------------------===//

#ifndef ZBRS_PMU_PLAN_H
#define ZBRS_PMU_PLAN_H

#include "zbrs/Pmu/Source.h"
#include "zbrs/Support/Failure.h"

#include <linux/perf_event.h>
#include <string>
#include <vector>

namespace zbrs {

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

  std::string describe() const { return nameOf(Source) + " (" + Reason + ")"; }
};

} // namespace zbrs

#endif // ZBRS_PMU_PLAN_H
