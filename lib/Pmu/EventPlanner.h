//===- EventPlanner.h - The events of a chosen source ---------------------===//

#ifndef ZBRS_LIB_PMU_EVENTPLANNER_H
#define ZBRS_LIB_PMU_EVENTPLANNER_H

#include "zbrs/Pmu/Planner.h"

namespace zbrs {

/// Completes \p Result, whose source is chosen and known to exist on \p Host.
Error planEvents(const Request &Wanted, const Machine &Host, Plan &Result);

} // namespace zbrs

#endif // ZBRS_LIB_PMU_EVENTPLANNER_H
