//===- RecordingInfo.cpp - What a recording says of itself ----------------===//

#include "zbrs/PerfData/RecordingInfo.h"

namespace zbrs {

std::string RecordingInfo::eventName(size_t Event) const {
  if (Event < EventNames.size() && !EventNames[Event].empty())
    return EventNames[Event];
  const perf_event_attr &Attr = (*Events)[Event];
  auto Is = [&](uint32_t Type, uint32_t Config) {
    // On a hybrid processor the upper half of the config names the PMU.
    return Attr.type == Type && uint32_t(Attr.config) == Config;
  };
  if (Is(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
    return "cycles";
  if (Is(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS))
    return "instructions";
  if (Is(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS))
    return "branches";
  if (Is(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK))
    return "cpu-clock";
  if (Is(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK))
    return "task-clock";
  return formatv("type={0}/config={1:x}", Attr.type, Attr.config);
}

} // namespace zbrs
