//===- FrontEnd.h - The counters that show what layout changed ------------===//

#ifndef ZBRS_PMU_FRONTEND_H
#define ZBRS_PMU_FRONTEND_H

#include "zbrs/Pmu/Machine.h"
#include "zbrs/Pmu/Plan.h"

namespace zbrs {

/// Events that must be opened together. The first is the leader.
using CounterGroup = std::vector<PlannedEvent>;

/// Returns events that count user code, and do not sample. There are none if
/// \p Host has no PMU.
std::vector<CounterGroup> planFrontEndCounters(const Machine &Host);

} // namespace zbrs

#endif // ZBRS_PMU_FRONTEND_H
