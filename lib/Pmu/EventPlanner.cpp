//===- EventPlanner.cpp - The events of a chosen source -------------------===//

#include "EventPlanner.h"

#include "BranchFilter.h"
#include "DefaultRates.h"
#include "Rules.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

/// This stands in for the kernel's taken branches where no one event counts
/// those. Cycles would not do, as the kernel spends many of them waiting.
constexpr StringRef KernelBranches = "branches:k";

namespace {

class EventPlanner {
public:
  EventPlanner(const Request &Wanted, const Machine &Host, Plan &Result)
      : Wanted(Wanted), Host(Host), Result(Result) {}

  Error plan();

private:
  bool hasStacks() const {
    return traitsOf(Result.Source).Yields == SourceTraits::Sample::Stack;
  }
  std::string defaultEvent() const;
  std::string ibsEvent() const;
  void setDefaultRate(ParsedEvent &Event) const;
  Error addSourceEvents();
  Error addStack(ParsedEvent &Event, uint64_t Filter) const;
  Error checkStacks(uint64_t Filter);
  Error addIbsLoads(const PmuDevice &Ibs);
  Error addPebsLoads();
  Error finish(ParsedEvent &Event) const;
  std::vector<std::string> perfFlags() const;

  const Request &Wanted;
  const Machine &Host;
  Plan &Result;
  std::vector<ParsedEvent> Events;
};

} // namespace

/// Counting ops rather than cycles makes each op as likely as any other.
std::string EventPlanner::ibsEvent() const {
  return Host.findPmu("ibs_op")->Formats.contains("cnt_ctl")
             ? "ibs_op/cnt_ctl=1/"
             : "ibs_op//";
}

std::string EventPlanner::defaultEvent() const {
  std::string Level = Wanted.Kernel ? "k" : "u";
  if (Result.Source == SourceKind::Brs)
    return "cpu/branch-brs/" + Level;
  if (Result.Source == SourceKind::Ibs)
    return ibsEvent() +
           (Wanted.Kernel && Host.findPmu("ibs_op")->Formats.contains("swfilt")
                ? Level
                : "");
  // Stacks by taken branches give counts, where those by cycles give time. Only
  // AMD has one code for that event on all its parts.
  if (Result.Source == SourceKind::Lbr && Host.Cpu.isAmd())
    return "cpu/event=0xc4/" + Level;
  if (Result.Source == SourceKind::Lbr && Wanted.Kernel)
    return KernelBranches.str();
  return (Host.corePmus().empty() ? "cpu-clock:" : "cycles:") + Level;
}

/// A period is better than a frequency wherever one is known to suit: at a
/// frequency, a new task starts with a period that the kernel has fitted to
/// another, and is sampled far too often or not at all.
void EventPlanner::setDefaultRate(ParsedEvent &Event) const {
  perf_event_attr &Attr = Event.Planned.Attr;
  // A clock's interrupts are dearer than a PMU's, and show no branches.
  DefaultRates Rates =
      chooseDefaultRates(Wanted.IsContinuous              ? Density::Continuous
                         : Wanted.Kernel                  ? Density::WholeKernel
                         : Wanted.IsTraining && Event.Pmu ? Density::Training
                                                          : Density::Usual,
                         Host.Rights.MaxFrequency);
  Event.Planned.HasDefaultRate = true;
  if (Event.Head == "ibs_op") {
    Attr.sample_period = Rates.IbsPeriod;
  } else if (Result.Source == SourceKind::Brs ||
             Event.Planned.CountsTakenBranches) {
    Attr.sample_period = Rates.BranchPeriod;
  } else if (Event.Planned.countsCycles()) {
    Attr.sample_period = Rates.CyclePeriod;
  } else {
    Attr.freq = true;
    Attr.sample_freq = Rates.Frequency;
  }
}

Error EventPlanner::addSourceEvents() {
  std::string List =
      Wanted.Events.empty() ? defaultEvent() : llvm::join(Wanted.Events, ",");
  if (Error Err = parseEvents(List, Host).moveInto(Events))
    return Err;
  if (Events.size() > 1 && traitsOf(Result.Source).TakesOneEvent)
    return fail("AMD " + traitsOf(Result.Source).Name.upper() +
                    " serves one event at a time",
                "give one event, or leave out " + Setting::Event);
  for (ParsedEvent &Event : Events) {
    perf_event_attr &Attr = Event.Planned.Attr;
    if (Result.Source == SourceKind::Ibs) {
      if (Event.Head != "ibs_op")
        return fail("AMD IBS cannot sample on '" + Event.Planned.Name + "'",
                    "use '" + Setting::Event + " " + ibsEvent() +
                        "', or leave out " + Setting::Event);
      Attr.sample_type |= PERF_SAMPLE_RAW;
    }
    Event.Planned.CountsTakenBranches =
        countsTakenBranches(Event, Host) || List == KernelBranches;
    if (Attr.sample_period)
      continue;
    std::optional<uint64_t> Frequency =
        Wanted.frequency(Host.Rights.MaxFrequency);
    Attr.freq = Frequency.has_value();
    Attr.sample_period = Frequency.value_or(Wanted.Period.value_or(0));
    if (!Attr.sample_period)
      setDefaultRate(Event);
  }
  return Error::success();
}

Error EventPlanner::addStack(ParsedEvent &Event, uint64_t Filter) const {
  perf_event_attr &Attr = Event.Planned.Attr;
  if (!(Filter & BranchLevels)) {
    if (!Attr.exclude_user)
      Filter |= PERF_SAMPLE_BRANCH_USER;
    if (!Attr.exclude_kernel)
      Filter |= PERF_SAMPLE_BRANCH_KERNEL;
    if (!Attr.exclude_hv)
      Filter |= PERF_SAMPLE_BRANCH_HV;
  }
  Attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
  Attr.branch_sample_type = Filter;
  return Result.Source == SourceKind::Brs ? checkBrs(Event)
                                          : checkLbr(Event, Host);
}

Error EventPlanner::checkStacks(uint64_t Filter) {
  unsigned &Depth = Result.Depth;
  for (const ParsedEvent &Event : Events)
    Depth = std::max(Depth, Event.Pmu->depth());
  uint64_t Asked = Wanted.Depth.value_or(Depth);
  if (Asked > Depth)
    return fail(
        formatv(
            "{2}={0} is more than the {1} branches that this hardware holds",
            Asked, Depth, Setting::Depth),
        "leave out " + Setting::Depth + ", or use " + Setting::Source +
            "=soft for deeper stacks");
  if (Asked < Depth)
    Result.Warnings.push_back(
        {formatv("this hardware always records {0} branches", Depth),
         "leave out " + Setting::Depth});
  if (!(Filter & PERF_SAMPLE_BRANCH_ANY))
    Result.Warnings.push_back(
        {"a filtered stack does not show what ran between its branches",
         "use '" + Setting::BranchFilter +
             " any,u' for a profile that BOLT can lay out code with"});
  return Error::success();
}

/// perf2bolt reads loads only from an event with "mem-loads" in its name.
static void markAsLoads(ParsedEvent &Event) {
  Event.Planned.Name = Event.Head + "/mem-loads/";
  Event.Planned.Attr.sample_type |= PERF_SAMPLE_ADDR;
  Event.Terms.emplace_back("name=mem-loads");
}

Error EventPlanner::addIbsLoads(const PmuDevice &Ibs) {
  uint64_t Latency = Wanted.LoadLatency.value_or(0);
  if (Error Err = checkIbsLatency(Ibs, Latency))
    return Err;
  // A second IBS event would only take turns with the first.
  if (Result.Source != SourceKind::Ibs) {
    Expected<std::vector<ParsedEvent>> Loads = parseEvents(ibsEvent(), Host);
    if (!Loads)
      return Loads.takeError();
    setDefaultRate(Events.emplace_back(std::move(Loads->front())));
  } else if (Latency) {
    Result.Warnings.push_back(
        {"with " + Setting::LoadLatency +
             ", IBS keeps slow loads and drops the branches",
         "leave out " + Setting::LoadLatency +
             ", or record the branches in another run"});
  }
  ParsedEvent &Event = Events.back();
  markAsLoads(Event);
  Event.Planned.Attr.sample_type |= PERF_SAMPLE_DATA_SRC;
  if (Latency) {
    Event.Planned.Attr.config1 = Latency;
    Event.Terms.push_back(formatv("ldlat={0}", Latency));
  }
  return Error::success();
}

static bool needsLoadLeader(const ParsedEvent &Event) {
  return Event.Pmu->Events.contains("mem-loads-aux");
}

Error EventPlanner::addPebsLoads() {
  // The lowest threshold keeps the jump tables and vtables that BOLT wants,
  // which mostly hit the cache.
  constexpr uint64_t Least = 3;
  uint64_t Latency = Wanted.LoadLatency.value_or(Least);
  size_t Before = Events.size();
  for (const PmuDevice *Pmu : Host.corePmus()) {
    if (!Pmu->Events.contains("mem-loads") || !Pmu->capability("max_precise"))
      continue;
    if (Latency < Least || Latency > UINT16_MAX)
      return fail(
          formatv("PEBS cannot filter at a latency of {0} cycles", Latency),
          "give " + Setting::LoadLatency + " from 3 to 65535, or leave it out");
    Expected<std::vector<ParsedEvent>> Loads = parseEvents(
        formatv("{0}/mem-loads,ldlat={1}/uP", Pmu->Name, Latency).str(), Host);
    if (!Loads)
      return Loads.takeError();
    ParsedEvent &Event = Events.emplace_back(std::move(Loads->front()));
    setDefaultRate(Event);
    markAsLoads(Event);
    perf_event_attr &Attr = Event.Planned.Attr;
    Attr.precise_ip = std::min<unsigned>(Attr.precise_ip, 2);
    // On such a PMU the source of the data takes a second counter, and BOLT
    // needs only the address.
    if (!needsLoadLeader(Event))
      Attr.sample_type |= PERF_SAMPLE_DATA_SRC;
  }
  if (Events.size() == Before)
    return fail("this machine cannot sample loads",
                "leave out " + Setting::Loads +
                    ", which takes AMD IBS or Intel PEBS");
  return Error::success();
}

Error EventPlanner::finish(ParsedEvent &Event) const {
  perf_event_attr &Attr = Event.Planned.Attr;
  if (Error Err = checkPrecision(Event, Host))
    return Err;
  if (Event.Pmu && !Attr.freq && !(Attr.sample_type & PERF_SAMPLE_ADDR))
    Event.Planned.Counter = perf_event_attr{
        .type = Attr.type, .config = Attr.config, .config1 = Attr.config1};
  if (usesIbs(Event, Host))
    if (Error Err = fitToIbs(Event, Host))
      return Err;
  if (uint64_t Limit = Host.Rights.MaxFrequency;
      Attr.freq && Attr.sample_freq > Limit)
    return fail(formatv("{0} samples a second are more than the kernel allows",
                        Attr.sample_freq),
                formatv("use '{0}{1}' or less, or raise "
                        "kernel.perf_event_max_sample_rate",
                        Event.HasRate ? "freq=" : Setting::Frequency + " ",
                        Limit));
  if (seesKernel(Attr))
    if (Error Err = Host.Rights.require(Wanted.WholeCpus ? Reach::AllTasks
                                                         : Reach::Kernel))
      return locate("event '" + Event.Planned.Name + "'", std::move(Err));
  Attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  if (Attr.freq)
    Attr.sample_type |= PERF_SAMPLE_PERIOD;
  if (Events.size() > 1)
    Attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
  return Error::success();
}

std::vector<std::string> EventPlanner::perfFlags() const {
  std::vector<std::string> Flags;
  const perf_event_attr &First = Events.front().Planned.Attr;
  bool ShareLevels = true;
  for (ParsedEvent Event : Events) {
    const perf_event_attr &Attr = Event.Planned.Attr;
    if (Attr.branch_sample_type)
      ShareLevels &= Attr.branch_sample_type == First.branch_sample_type;
    else if (hasStacks())
      Event.Terms.emplace_back("branch_type=no");
    std::string Text =
        spellForPerf(Event, Attr.freq != First.freq ||
                                Attr.sample_period != First.sample_period);
    // perf cannot ask for an address without the source of the data.
    if ((Attr.sample_type & PERF_SAMPLE_ADDR) && needsLoadLeader(Event))
      Text = llvm::join_items("", "{", Event.Head,
                              "/mem-loads-aux,branch_type=no/u,", Text, "}");
    Flags.insert(Flags.end(), {"-e", Text});
  }
  Flags.insert(Flags.end(),
               {First.freq ? "-F" : "-c", std::to_string(First.sample_period)});
  // Given no levels, the kernel takes those of each event.
  if (hasStacks())
    Flags.insert(Flags.end(),
                 {"-j", spellBranchFilter(First.branch_sample_type &
                                          ~(ShareLevels ? 0 : BranchLevels))});
  if (Result.Source == SourceKind::Ibs)
    Flags.emplace_back("-R");
  if (Wanted.Memory)
    Flags.emplace_back("-d");
  return Flags;
}

static bool seesUserCode(const ParsedEvent &Event) {
  const perf_event_attr &Attr = Event.Planned.Attr;
  return Attr.branch_sample_type
             ? (Attr.branch_sample_type & PERF_SAMPLE_BRANCH_USER) != 0
             : !Attr.exclude_user;
}

static bool seesKernelCode(const ParsedEvent &Event) {
  const perf_event_attr &Attr = Event.Planned.Attr;
  return !Attr.exclude_kernel &&
         (!Attr.branch_sample_type ||
          (Attr.branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL));
}

Error EventPlanner::plan() {
  Expected<uint64_t> Filter = parseBranchFilter(Wanted);
  if (!Filter)
    return Filter.takeError();
  if (!hasStacks() &&
      (Wanted.AnyBranch || !Wanted.Filters.empty() || Wanted.Depth))
    return failUsage(
        "the " + nameOf(Result.Source) + " source has no branch stacks",
        "leave out " + Setting::AnyBranch + ", " + Setting::BranchFilter +
            " and " + Setting::Depth + ", or choose another source");
  if (Error Err = addSourceEvents())
    return Err;
  if (hasStacks()) {
    for (ParsedEvent &Event : Events)
      if (Error Err = addStack(Event, *Filter))
        return Err;
    if (Error Err = checkStacks(*Filter))
      return Err;
  }
  if (!Wanted.Kernel && std::ranges::none_of(Events, seesUserCode))
    Result.Warnings.push_back(
        {"no user code is recorded, so zbrs-convert can make no profile of it",
         "add 'u' to the levels of " + Setting::Event + " and " +
             Setting::BranchFilter + ", or for the kernel's profile, pass " +
             Setting::Kernel});
  if (Wanted.Memory) {
    const PmuDevice *Ibs = Host.findPmu("ibs_op");
    if (Error Err = Ibs ? addIbsLoads(*Ibs) : addPebsLoads())
      return Err;
  }
  for (ParsedEvent &Event : Events) {
    if (Error Err = finish(Event))
      return Err;
    Result.Events.push_back(Event.Planned);
  }
  Result.MapsKernel = Wanted.Kernel;
  if (Wanted.Kernel && std::ranges::none_of(Events, seesKernelCode))
    return failUsage(
        Setting::Kernel +
            " is for the kernel, which the event or the filter leaves out",
        "give " + Setting::Event + " and " + Setting::BranchFilter +
            " the level 'k', or leave them out");
  Result.PerfFlags = perfFlags();
  return Error::success();
}

Error planEvents(const Request &Wanted, const Machine &Host, Plan &Result) {
  return EventPlanner(Wanted, Host, Result).plan();
}

} // namespace zbrs
