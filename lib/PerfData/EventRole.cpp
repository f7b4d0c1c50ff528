//===- EventRole.cpp - What an event's samples are good for ---------------===//

#include "zbrs/PerfData/EventRole.h"

namespace zbrs {

static bool isIbsOp(const RecordingInfo &Info, const perf_event_attr &Attr) {
  if (!(Attr.sample_type & PERF_SAMPLE_RAW) || Attr.type < PERF_TYPE_MAX)
    return false;
  // An unfinished file names no PMUs. The payloads then have to show it.
  auto Pmu = Info.PmuByType.find(Attr.type);
  return Pmu == Info.PmuByType.end() ? Info.PmuByType.empty()
                                     : Pmu->second == "ibs_op";
}

static BranchData kindOfStack(const perf_event_attr &Attr) {
  if (!(Attr.sample_type & PERF_SAMPLE_BRANCH_STACK))
    return BranchData::None;
  if (Attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
    return BranchData::Calls;
  // Old attributes, and those that 'perf inject' makes up, name no kind at all.
  constexpr uint64_t SomeKinds =
      PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
      PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_ABORT_TX |
      PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP |
      PERF_SAMPLE_BRANCH_CALL;
  if ((Attr.branch_sample_type & SomeKinds) &&
      !(Attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY))
    return BranchData::Filtered;
  return BranchData::AllTaken;
}

EventRole roleOf(const RecordingInfo &Info, size_t Event) {
  const perf_event_attr &Attr = (*Info.Events)[Event];
  bool IsIbs = isIbsOp(Info, Attr);
  uint64_t Levels = Attr.branch_sample_type & PERF_SAMPLE_BRANCH_PLM_ALL;
  return {IsIbs ? BranchData::Single : kindOfStack(Attr),
          !(Attr.sample_type & PERF_SAMPLE_DATA_SRC) &&
              StringRef(Info.eventName(Event)).contains("mem-loads"),
          Attr.type == PERF_TYPE_SOFTWARE &&
              (Attr.sample_type & PERF_SAMPLE_WEIGHT),
          Levels ? bool(Levels & PERF_SAMPLE_BRANCH_USER) : !Attr.exclude_user,
          Levels ? bool(Levels & PERF_SAMPLE_BRANCH_KERNEL)
                 : !Attr.exclude_kernel};
}

} // namespace zbrs
