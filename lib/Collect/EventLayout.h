//===- EventLayout.h - Fits the events of a plan to a target --------------===//
//
// A sample on one CPU may lie in code that was mapped on another. So exactly
// one event reports mappings and tasks, and it is open on every CPU. That is a
// sampling event if one will do, and otherwise a dummy.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_EVENTLAYOUT_H
#define ZBRS_LIB_COLLECT_EVENTLAYOUT_H

#include "zbrs/Collect/Target.h"
#include "zbrs/Pmu/Plan.h"

namespace zbrs {

/// Returns the events with complete attributes, and with their CPUs spelled
/// out. IsPerCpuOnly is left set only where samples will need filtering.
Expected<std::vector<PlannedEvent>>
layOutEvents(const Plan &What, const Target &Targets,
             const std::vector<unsigned> &OnlineCpus);

inline bool isTracking(const perf_event_attr &Attr) { return Attr.task; }

inline bool isDummy(const perf_event_attr &Attr) {
  return Attr.type == PERF_TYPE_SOFTWARE && Attr.config == PERF_COUNT_SW_DUMMY;
}

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_EVENTLAYOUT_H
