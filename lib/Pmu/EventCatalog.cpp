//===- EventCatalog.cpp - The events that have names ----------------------===//

#include "zbrs/Pmu/EventCatalog.h"

#include <array>

namespace zbrs {

namespace {

struct GenericEvent {
  StringRef Name;
  uint64_t Config;
  StringRef Description;
  /// What sysfs calls it, on x86 and on Arm.
  std::array<StringRef, 2> SysfsNames{};
};

struct ModelEvent {
  StringRef Name;
  StringRef Terms;
  StringRef Description;
};

} // namespace

constexpr auto SoftwareEvents = std::to_array<GenericEvent>({
    {"cpu-clock", PERF_COUNT_SW_CPU_CLOCK, "nanoseconds, by a timer"},
    {"task-clock", PERF_COUNT_SW_TASK_CLOCK, "nanoseconds of a task's time"},
    {"page-faults", PERF_COUNT_SW_PAGE_FAULTS, "page faults"},
});

// clang-format off
constexpr auto HardwareEvents = std::to_array<GenericEvent>({
    {"cycles", PERF_COUNT_HW_CPU_CYCLES, "core cycles",
     {"cpu-cycles", "cpu_cycles"}},
    {"instructions", PERF_COUNT_HW_INSTRUCTIONS, "instructions",
     {"instructions", "inst_retired"}},
    {"branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches, taken or not",
     {"branch-instructions", "br_retired"}},
    {"branch-misses", PERF_COUNT_HW_BRANCH_MISSES, "mispredicted branches",
     {"branch-misses", "br_mis_pred_retired"}},
});

/// The names and codes are AMD's, as perf spells them.
constexpr auto Zen3Events = std::to_array<ModelEvent>({
    {"bp_l1_btb_correct", "event=0x8a", "overrides by the L1 predictor"},
    {"bp_l2_btb_correct", "event=0x8b", "overrides by the L2 predictor"},
    {"bp_dyn_ind_pred", "event=0x8e", "uses of the indirect predictor"},
    {"bp_de_redirect", "event=0x91", "targets corrected by the decoder"},
    {"bp_l1_tlb_fetch_hit", "event=0x94,umask=0xff", "L1 ITLB hits"},
    {"bp_l1_tlb_fetch_hit.if4k", "event=0x94,umask=0x1", "L1 ITLB hits on 4K pages"},
    {"bp_l1_tlb_fetch_hit.if2m", "event=0x94,umask=0x2", "L1 ITLB hits on 2M pages"},
    {"bp_l1_tlb_fetch_hit.if1g", "event=0x94,umask=0x4", "L1 ITLB hits on 1G pages"},
    {"bp_tlb_rel", "event=0x99", "ITLB reloads"},
    {"ex_ret_instr", "event=0xc0", "instructions"},
    {"ex_ret_ops", "event=0xc1", "ops"},
    {"ex_ret_brn", "event=0xc2", "branches, taken or not"},
    {"ex_ret_brn_misp", "event=0xc3", "mispredicted branches"},
    {"ex_ret_brn_tkn", "event=0xc4", "taken branches"},
    {"ex_ret_brn_tkn_misp", "event=0xc5", "mispredicted taken branches"},
    {"ex_ret_brn_far", "event=0xc6", "far transfers"},
    {"ex_ret_brn_resync", "event=0xc7", "pipeline resyncs"},
    {"ex_ret_near_ret", "event=0xc8", "returns"},
    {"ex_ret_near_ret_mispred", "event=0xc9", "mispredicted returns"},
    {"ex_ret_brn_ind_misp", "event=0xca", "mispredicted indirect branches"},
    {"ex_ret_ind_brch_instr", "event=0xcc", "indirect branches"},
    {"ex_ret_cond", "event=0xd1", "conditional branches"},
    {"ex_ret_msprd_brnch_instr_dir_msmtch", "event=0x1c7", "mispredicted directions"},
    {"ex_ret_fused_instr", "event=0x1d0", "fused instructions"},
});
// clang-format on

static NamedEvent nameGeneric(const GenericEvent &Event, uint32_t Type) {
  return {.Name = Event.Name.str(),
          .Description = Event.Description.str(),
          .Type = Type,
          .Config = Event.Config};
}

/// A generic event would reach only one of the PMUs of a hybrid part.
static void addHybrid(const GenericEvent &Event, const PmuDevice &Pmu,
                      std::vector<NamedEvent> &Events) {
  for (StringRef Name : Event.SysfsNames)
    if (auto Found = Pmu.Events.find(Name); Found != Pmu.Events.end())
      Events.push_back(
          {Event.Name.str(), Event.Description.str(), &Pmu, Found->second});
}

std::vector<NamedEvent> listEvents(const Machine &Host) {
  std::vector<NamedEvent> Events;
  std::vector<const PmuDevice *> Cores = Host.corePmus();
  for (const GenericEvent &Event : HardwareEvents) {
    if (Cores.size() == 1)
      Events.push_back(nameGeneric(Event, PERF_TYPE_HARDWARE));
    else
      for (const PmuDevice *Pmu : Cores)
        addHybrid(Event, *Pmu, Events);
  }
  for (const GenericEvent &Event : SoftwareEvents)
    Events.push_back(nameGeneric(Event, PERF_TYPE_SOFTWARE));

  std::set<std::string> Generic;
  for (const NamedEvent &Event : Events)
    Generic.insert(Event.Name);
  for (const PmuDevice *Pmu : Cores) {
    for (const auto &[Name, Terms] : Pmu->Events)
      if (!Generic.contains(Name))
        Events.push_back({Name,
                          Name == "branch-brs" ? "taken branches, for BRS" : "",
                          Pmu, Terms});
    if (Host.Cpu.isZen3())
      for (const ModelEvent &Event : Zen3Events)
        Events.push_back({Event.Name.str(), Event.Description.str(), Pmu,
                          Event.Terms.str()});
  }
  return Events;
}

} // namespace zbrs
