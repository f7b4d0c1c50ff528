//===- RecordingInfo.cpp - What a recording says of itself ----------------===//

#include "zbrs/PerfData/RecordingInfo.h"

namespace zbrs {

bool RecordingInfo::isFromSoftware() const {
  // No kernel gives a clock branch stacks.
  const EventTable &All = *Events;
  return All.size() == 1 && All[0].type == PERF_TYPE_SOFTWARE &&
         All[0].config == PERF_COUNT_SW_TASK_CLOCK &&
         (All[0].sample_type & PERF_SAMPLE_BRANCH_STACK);
}

bool RecordingInfo::hasEveryBranch() const {
  return isFromSoftware() && !(*Events)[0].freq &&
         (*Events)[0].sample_period == 1;
}

std::optional<uint64_t> RecordingInfo::countLookaheads() const {
  if (!isFromSoftware() || hasEveryBranch())
    return std::nullopt;
  return TimeChanges;
}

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
