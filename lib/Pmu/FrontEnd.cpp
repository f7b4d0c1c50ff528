//===- FrontEnd.cpp - The counters that show what layout changed ----------===//

#include "zbrs/Pmu/FrontEnd.h"

#include "EventParser.h"

namespace zbrs {

/// Returns an event for each PMU that knows \p Name.
static CounterGroup findCounters(StringRef Name, const Machine &Host) {
  CounterGroup Found;
  if (auto Parsed = llvm::expectedToStdOptional(parseEvents(Name, Host)))
    for (const ParsedEvent &Event : *Parsed) {
      Found.push_back(Event.Planned);
      Found.back().Name = Event.Pmu && Host.corePmus().size() > 1
                              ? Event.Pmu->Name + "/" + Name.str() + "/"
                              : Name.str();
    }
  return Found;
}

std::vector<CounterGroup> planFrontEndCounters(const Machine &Host) {
  std::vector<CounterGroup> Groups;
  if (Host.corePmus().empty())
    return Groups;
  for (StringRef Name : {"cycles", "instructions", "branch-misses",
                         // Zen3.
                         "bp_l1_btb_correct", "bp_l2_btb_correct",
                         "bp_de_redirect", "bp_tlb_rel",
                         // Intel before Ice Lake.
                         "topdown-total-slots", "topdown-fetch-bubbles"})
    for (const PlannedEvent &Event : findCounters(Name, Host))
      Groups.push_back({Event});

  // The kernel takes a top-down metric only in a group that slots leads
  // (arch/x86/events/intel/core.c).
  for (const PlannedEvent &Slots : findCounters("slots", Host)) {
    CounterGroup &Group = Groups.emplace_back(1, Slots);
    for (StringRef Name : {"topdown-retiring", "topdown-bad-spec",
                           "topdown-fe-bound", "topdown-be-bound"})
      for (const PlannedEvent &Metric : findCounters(Name, Host))
        if (Metric.Attr.type == Slots.Attr.type)
          Group.push_back(Metric);
  }
  return Groups;
}

} // namespace zbrs
