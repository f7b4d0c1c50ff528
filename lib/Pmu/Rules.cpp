//===- Rules.cpp - What each kind of hardware accepts ---------------------===//

#include "Rules.h"

#include "BranchFilter.h"

namespace zbrs {

static std::string useAny() {
  return "use '" + Setting::BranchFilter + " any,u', which is what BOLT needs";
}

/// The event, umask, edge, inv and cmask fields of an AMD event.
constexpr uint64_t AmdEventMask = 0xF'FF84'FFFF;
constexpr uint64_t AmdCycles = 0x76;
constexpr uint64_t AmdOps = 0xc1;
constexpr uint64_t AmdTakenBranches = 0xc4;

static Error failShortPeriod(const ParsedEvent &Event, StringRef Unit,
                             uint64_t Least) {
  return fail(
      formatv("period {0} is too short for {1}",
              Event.Planned.Attr.sample_period, Unit),
      Event.HasRate
          ? formatv("use 'period={0}' or more in the event, whose terms "
                    "override {1}",
                    Least, Setting::Period)
                .str()
          : formatv("use '{1} {0}' or more", Least, Setting::Period).str());
}

Error checkBrs(const ParsedEvent &Event) {
  const perf_event_attr &Attr = Event.Planned.Attr;
  if (Attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
    return fail("AMD BRS has no call-stack mode", useAny());
  if (uint64_t Extra = Attr.branch_sample_type &
                       ~(BranchLevels | uint64_t(PERF_SAMPLE_BRANCH_ANY)))
    return fail("AMD BRS takes no branch filter, so not '" +
                    spellBranchFilter(Extra) + "'",
                useAny());
  if (Attr.type != PERF_TYPE_RAW ||
      (Attr.config & AmdEventMask) != AmdTakenBranches)
    return fail("AMD BRS cannot sample on '" + Event.Planned.Name +
                    "': it works only with taken branches, event 0xc4",
                "use '" + Setting::Event + " cpu/branch-brs/u', or leave out " +
                    Setting::Event + "\n" + Setting::Source +
                    "=ip samples any event, without branches");
  if (Attr.precise_ip)
    return fail(
        "AMD BRS cannot sample precisely",
        "leave out the 'p' modifier; the branches are exact without it");
  if (Attr.freq)
    return fail(
        "AMD BRS needs a fixed period, not a frequency",
        Event.HasRate
            ? "replace the event's 'freq=' with the taken branches between "
              "samples, as in 'period=50021'"
            : "leave out " + Setting::Frequency +
                  ", or give the taken branches between samples, as in '" +
                  Setting::Period + " 50021'");
  // The driver takes the depth out of the period.
  if (unsigned Depth = Event.Pmu->depth(); Attr.sample_period <= Depth)
    return failShortPeriod(Event, "AMD BRS", Depth + 1);
  return Error::success();
}

static bool meansBts(const perf_event_attr &Attr) {
  constexpr uint64_t IntelBranches = 0xc4;
  return !Attr.freq && Attr.sample_period == 1 &&
         (Attr.type == PERF_TYPE_HARDWARE
              ? Attr.config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS
              : (Attr.config & 0xffff) == IntelBranches);
}

Error checkLbr(const ParsedEvent &Event, const Machine &Host) {
  const perf_event_attr &Attr = Event.Planned.Attr;
  if (!Event.Pmu || !Event.Pmu->depth())
    return fail("event '" + Event.Planned.Name + "' has no branch stack",
                "leave out " + Setting::Event + ", or use " + Setting::Source +
                    "=ip for IP samples");
  if (Attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
    return fail(Host.Cpu.isIntel()
                    ? "call-stack mode keeps only the calls that have not "
                      "returned, which make no branch profile"
                    : "this branch stack has no call-stack mode",
                useAny());
  uint64_t Unsupported = 0;
  if (!Host.Cpu.isIntel())
    Unsupported |= PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_IN_TX |
                   PERF_SAMPLE_BRANCH_NO_TX;
  if (Host.Cpu.isAmd())
    Unsupported |= PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES;
  if (uint64_t Extra = Attr.branch_sample_type & Unsupported)
    return fail("this branch stack has no filter '" + spellBranchFilter(Extra) +
                    "'",
                useAny());
  if (Host.Cpu.isIntel() && meansBts(Attr))
    return fail("at period 1 the kernel traces branches with BTS, which has "
                "no stacks",
                "give a longer period, or use " + Setting::EveryBranch);
  if (Host.Cpu.isAmd() && Attr.precise_ip)
    return fail(
        "AMD LbrExtV2 cannot sample precisely",
        "leave out the 'p' modifier; the branches are exact without it");
  return Error::success();
}

bool countsTakenBranches(const ParsedEvent &Event, const Machine &Host) {
  const perf_event_attr &Attr = Event.Planned.Attr;
  return Host.Cpu.isAmd() && Attr.type == PERF_TYPE_RAW &&
         Attr.config == AmdTakenBranches;
}

bool usesIbs(const ParsedEvent &Event, const Machine &Host) {
  const PmuDevice *Ibs = Host.findPmu("ibs_op");
  const perf_event_attr &Attr = Event.Planned.Attr;
  if (!Ibs || !Event.Pmu)
    return false;
  if (Event.Pmu == Ibs)
    return true;
  if (Attr.precise_ip == 0 || Attr.precise_ip > 2)
    return false;
  return Attr.type == PERF_TYPE_HARDWARE
             ? Attr.config == PERF_COUNT_HW_CPU_CYCLES
             : Attr.config == AmdCycles || Attr.config == AmdOps;
}

Error checkPrecision(const ParsedEvent &Event, const Machine &Host) {
  if (!Event.Pmu || usesIbs(Event, Host) ||
      Event.Planned.Attr.precise_ip <= Event.Pmu->capability("max_precise"))
    return Error::success();
  return fail("this PMU cannot sample '" + Event.Planned.Name +
                  "' that precisely",
              Host.findPmu("ibs_op")
                  ? "leave out the 'p' modifier, or use 'cycles:pp'"
                  : "use the modifier 'P', which takes the best there is");
}

static bool followsTasks(const Machine &Host) {
  return Host.Kernel >= llvm::VersionTuple(6, 2);
}

Error requireIbsRights(const PmuDevice &Ibs, const Machine &Host) {
  if (!followsTasks(Host))
    if (Error Err = Host.Rights.require(Reach::AllTasks))
      return locate("IBS cannot follow a task before Linux 6.2",
                    std::move(Err));
  if (!Ibs.Formats.contains("swfilt"))
    if (Error Err = Host.Rights.require(Reach::Kernel))
      return locate("this IBS driver cannot leave out the kernel",
                    std::move(Err));
  return Host.Rights.require(Reach::OwnTasks);
}

Error checkIbsLatency(const PmuDevice &Ibs, uint64_t Cycles) {
  if (Cycles && Ibs.capability("ldlat") != 1)
    return fail("IBS cannot filter loads by latency here",
                "leave out ldlat; it takes Zen5 and Linux 6.15");
  if (Cycles && (Cycles < 128 || Cycles > 2048))
    return fail(formatv("IBS cannot filter at a latency of {0} cycles", Cycles),
                "give ldlat from 128 to 2048, or leave it out");
  return Error::success();
}

static Error fitIbsLevels(ParsedEvent &Event, const PmuDevice &Ibs) {
  perf_event_attr &Attr = Event.Planned.Attr;
  if (Ibs.Formats.contains("swfilt")) {
    Attr.config2 |= 1;
    Event.Terms.emplace_back(Event.Pmu == &Ibs ? "swfilt=1" : "config2=1");
    return Error::success();
  }
  if (Event.HasLevels && (Attr.exclude_user || Attr.exclude_kernel))
    return fail("this IBS driver cannot tell user code from the kernel, as '" +
                    Event.Planned.Name + "' asks",
                "leave out the 'u' or 'k'; conversion keeps only the program's "
                "own samples");
  Attr.exclude_kernel = Attr.exclude_hv = false;
  return Error::success();
}

Error fitToIbs(ParsedEvent &Event, const Machine &Host) {
  const PmuDevice &Ibs = *Host.findPmu("ibs_op");
  perf_event_attr &Attr = Event.Planned.Attr;
  if (Error Err = requireIbsRights(Ibs, Host))
    return Err;
  if (Error Err = checkIbsLatency(Ibs, Attr.config1))
    return Err;
  if (!Attr.freq) {
    // The counter has no low four bits.
    constexpr uint64_t Unit = 16;
    uint64_t Least = Host.Kernel >= llvm::VersionTuple(6, 15) ? 144 : Unit;
    if (Attr.sample_period < Least)
      return failShortPeriod(Event, "AMD IBS", Least);
    Attr.sample_period -= Attr.sample_period % Unit;
    Event.Planned.PeriodUnit = Unit;
  }
  // IBS cannot count without sampling, so the nearest core event stands in.
  constexpr uint64_t CountsOps = 1 << 19;
  if (Event.Planned.Counter && Event.Pmu == &Ibs)
    Event.Planned.Counter =
        perf_event_attr{.type = PERF_TYPE_RAW,
                        .config = Attr.config & CountsOps ? AmdOps : AmdCycles};
  Event.Planned.IsPerCpuOnly = !followsTasks(Host);
  return fitIbsLevels(Event, Ibs);
}

} // namespace zbrs
