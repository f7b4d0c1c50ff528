//===- Planner.cpp - From a request to the events to open -----------------===//

#include "zbrs/Pmu/Planner.h"

#include "BranchFilter.h"
#include "EventPlanner.h"
#include "Hardware.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace zbrs {

static Error checkUsage(const Request &Wanted) {
  if (Wanted.Period && Wanted.hasFrequency())
    return failUsage(Setting::Period + " and " + Setting::Frequency +
                         " both say how often to sample",
                     "leave out one of the two");
  if (Wanted.Kernel && Wanted.Memory)
    return failUsage(
        "the kernel's loads are not counted, as they would tell where it lay",
        "leave out " + Setting::Loads);
  if (Wanted.LoadLatency && !Wanted.Memory)
    return failUsage(Setting::LoadLatency + " has no meaning without " +
                         Setting::Loads,
                     "add " + Setting::Loads + ", or leave it out");
  if (Wanted.EveryBranch && Wanted.Source && Wanted.Source != SourceKind::Step)
    return failUsage(
        "the " + nameOf(*Wanted.Source) + " source cannot record every branch",
        "leave out " + Setting::Source + " or " + Setting::EveryBranch);
  return Error::success();
}

/// Software samples user code by CPU time, so it can stand in for these.
static bool countsTime(StringRef Event) {
  auto [Name, Letters] = Event.split(':');
  return Letters.find_first_not_of("upP") == StringRef::npos &&
         llvm::is_contained<StringRef>(
             {"cycles", "cpu-cycles", "cpu-clock", "task-clock"}, Name);
}

/// Says how to get a source that records whole CPUs on \p Host.
static std::string remedyForWholeCpus(const Request &Wanted,
                                      const Machine &Host) {
  std::string Remedy = "take IP samples with " + Setting::Source + "=ip";
  if (hasStack(Host))
    Remedy = "leave out " +
             (Wanted.EveryBranch ? Setting::EveryBranch : Setting::Source);
  else if (Host.findPmu("ibs_op"))
    Remedy =
        "use " + Setting::Source + "=ibs for single branches, or " + Remedy;
  if (Error Err = Host.Rights.require(Reach::AllTasks))
    return takeDiagnostic(std::move(Err)).Note + "\nthen " + Remedy;
  return Remedy;
}

/// Refuses what would make software record something else than was asked.
static Error checkSoftware(const Request &Wanted, const std::string &Source,
                           const Machine &Host, uint64_t Filter) {
  if (Wanted.Kernel)
    return fail(
        "the " + Source +
            " source cannot record the kernel, as it follows only user code",
        remedyForWholeCpus(Wanted, Host));
  if (Host.Cpu.isArm())
    return fail("the " + Source + " source needs an x86-64 processor",
                hasStack(Host)
                    ? "leave out " + Setting::Source + " and " +
                          Setting::EveryBranch
                    : "take IP samples with " + Setting::Source + "=ip");
  // The continuous recorder lets soft follow all the tasks instead.
  if (Wanted.WholeCpus && !Wanted.IsContinuous)
    return fail("the " + Source + " source cannot record whole CPUs, as " +
                    Setting::AllCpus + " and " + Setting::Cpus + " ask",
                remedyForWholeCpus(Wanted, Host));
  if (uint64_t Extra =
          Filter & ~uint64_t(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER))
    return fail("the " + Source + " source has no branch filter '" +
                    spellBranchFilter(Extra) + "'",
                "use '" + Setting::BranchFilter +
                    " any,u', which is what BOLT needs");
  for (const std::string &Event : Wanted.Events)
    if (!countsTime(Event))
      return fail(
          formatv("the {0} source cannot sample on '{1}'", Source, Event),
          "leave out " + Setting::Event + ", or use " + Setting::Source +
              "=ip for IP samples");
  if (Wanted.Memory)
    return fail("the " + Source + " source cannot sample loads",
                "leave out " + Setting::Loads +
                    ", or record the loads in another run with '" +
                    Setting::Source + "=ip " + Setting::Loads + "'");
  return Error::success();
}

static Expected<Plan> planSoftware(const Request &Wanted, const Machine &Host,
                                   std::string Reason) {
  SourceKind Kind = Wanted.EveryBranch || Wanted.Source == SourceKind::Step
                        ? SourceKind::Step
                        : SourceKind::Soft;
  std::string Source = nameOf(Kind);
  Expected<uint64_t> Filter = parseBranchFilter(Wanted);
  if (!Filter)
    return Filter.takeError();
  if (Error Err = checkSoftware(Wanted, Source, Host, *Filter))
    return Wanted.Source ? std::move(Err) : locate(Reason, std::move(Err));
  Plan Result{Kind, std::move(Reason), {}, {}};
  if (Wanted.Period)
    Result.Warnings.push_back(
        {"the " + Source + " source samples by CPU time, and ignores " +
             Setting::Period,
         "use " + Setting::Frequency + " to say how often"});
  return Result;
}

/// The source that "auto" tries. No machine has both kinds of stack, so if this
/// one is missing, its reason is the one worth telling.
static SourceKind likeliestSource(const Machine &Host) {
  const PmuDevice *Core = Host.findPmu("cpu");
  bool IsBrs = Core && Core->depth() ? Core->Events.contains("branch-brs")
                                     : Host.Cpu.isZen3();
  return IsBrs ? SourceKind::Brs : SourceKind::Lbr;
}

/// An event that belongs to one source asks for that source by name.
static std::optional<SourceKind> namedSource(const Request &Wanted) {
  if (Wanted.Source)
    return Wanted.Source;
  for (StringRef Event : Wanted.Events) {
    if (Event.contains("branch-brs"))
      return SourceKind::Brs;
    if (Event.starts_with("ibs_op/"))
      return SourceKind::Ibs;
  }
  return std::nullopt;
}

static Expected<Plan> planHardware(const Request &Wanted, const Machine &Host,
                                   SourceKind Source, std::string Reason) {
  Plan Result{Source, std::move(Reason), {}, {}};
  if (Error Err = planEvents(Wanted, Host, Result))
    return Err;
  return Result;
}

/// What "auto" takes when \p Obstacle keeps it from a branch stack.
static Expected<Plan> planFallback(const Request &Wanted, const Machine &Host,
                                   Error Obstacle) {
  auto [Reason, Remedy, Kind] = takeDiagnostic(std::move(Obstacle));
  Expected<Plan> Planned = planSoftware(Wanted, Host, Reason);
  if (!Planned && hasStack(Host)) {
    // Only the hardware can do what was asked, so its remedy is the one.
    llvm::consumeError(Planned.takeError());
    return fail(Reason, Remedy);
  }
  // Further lines of a remedy name other sources, and one has been chosen.
  if (Planned && hasBranchHardware(Host))
    Planned->Warnings.push_back(
        {"this machine's branch hardware cannot be used",
         StringRef(Remedy).split('\n').first.str()});
  return Planned;
}

/// What "auto" takes on a machine with no branch stack.
static Expected<Plan> planWithoutStack(const Request &Wanted,
                                       const Machine &Host, Error Obstacle) {
  // Software sees no loads, and the IBS event that does sees branches too.
  bool WantsStacks = Wanted.AnyBranch || !Wanted.Filters.empty() ||
                     Wanted.Depth || !Wanted.Events.empty();
  if (Wanted.Memory && !WantsStacks && Host.findPmu("ibs_op"))
    return planHardware(Wanted, Host, SourceKind::Ibs,
                        "only IBS sees both loads and branches: " +
                            takeDiagnostic(std::move(Obstacle)).Message);
  return planFallback(Wanted, Host, std::move(Obstacle));
}

/// For a process that may sample nothing: names the widest right that the
/// request takes, so that one remedy is enough.
static Error explainMissingRights(const Request &Wanted, const Machine &Host,
                                  SourceKind Source) {
  if (Wanted.WholeCpus)
    return Host.Rights.require(Reach::AllTasks);
  if (Error Err = planHardware(Wanted, Host, Source, "").takeError())
    return Err;
  return Host.Rights.require(Reach::OwnTasks);
}

static Expected<Plan> planWithoutRights(const Request &Wanted,
                                        const Machine &Host,
                                        SourceKind Source) {
  Expected<Plan> Planned =
      planFallback(Wanted, Host, Host.Rights.require(Reach::OwnTasks));
  if (Planned)
    return Planned;
  llvm::consumeError(Planned.takeError());
  return explainMissingRights(Wanted, Host, Source);
}

Expected<Plan> planRecording(const Request &Wanted, const Machine &Host) {
  if (Error Err = checkUsage(Wanted))
    return Err;
  if (Wanted.EveryBranch)
    return planSoftware(Wanted, Host, "only stepping sees every branch");
  std::optional<SourceKind> Named = namedSource(Wanted);
  if (Named == SourceKind::Soft)
    return planSoftware(Wanted, Host, "interpreting ahead, as asked");
  if (Named == SourceKind::Step)
    return planSoftware(Wanted, Host, "software stepping, as asked");

  SourceKind Source = Named.value_or(likeliestSource(Host));
  Expected<std::string> Description = findHardware(Source, Host);
  if (Description && !Host.Rights.OwnTasksError)
    return planHardware(Wanted, Host, Source,
                        *Description +
                            (Named ? ", as asked" : ", the best here"));
  if (!Named)
    return Description
               ? planWithoutRights(Wanted, Host, Source)
               : planWithoutStack(Wanted, Host, Description.takeError());
  return locate("cannot use the " + nameOf(Source) + " source",
                Description ? explainMissingRights(Wanted, Host, Source)
                            : Description.takeError());
}

static Error tryEvents(const Plan &Planned, const Machine &Host) {
  for (const PlannedEvent &Event : Planned.Events)
    if (Error Err = tryEvent(Event, Host.Rights))
      return Err;
  return Error::success();
}

static bool opensByDefault(const Machine &Host) {
  Expected<Plan> Usual = planRecording({}, Host);
  return !llvm::errorToBool(Usual ? tryEvents(*Usual, Host)
                                  : Usual.takeError());
}

Expected<Plan> planAndTry(const Request &Wanted, const Machine &Host) {
  Expected<Plan> Planned = planRecording(Wanted, Host);
  if (!Planned)
    return Planned;
  Error Err = tryEvents(*Planned, Host);
  if (!Err)
    return Planned;
  // If the flags are at fault, software would only hide the mistake.
  if (namedSource(Wanted) || opensByDefault(Host))
    return Err;
  return planFallback(Wanted, Host, std::move(Err));
}

Expected<std::string> trySource(SourceKind Source, const Machine &Host) {
  Expected<std::string> Description = findHardware(Source, Host);
  if (!Description)
    return Description;
  if (Error Err = Host.Rights.require(Reach::OwnTasks))
    return Err;
  Expected<Plan> Planned = planHardware({}, Host, Source, "");
  if (Error Err = Planned ? tryEvents(*Planned, Host) : Planned.takeError())
    return locate(*Description, std::move(Err));
  return Description;
}

Expected<std::string> tryLoads(const Machine &Host) {
  Request Loads;
  Loads.Memory = true;
  Expected<Plan> Planned = planHardware(Loads, Host, SourceKind::Ip, "");
  if (!Planned)
    return Planned.takeError();
  if (Error Err = Host.Rights.require(Reach::OwnTasks))
    return Err;
  std::erase_if(Planned->Events, [](const PlannedEvent &Event) {
    return !(Event.Attr.sample_type & PERF_SAMPLE_ADDR);
  });
  std::string Names = llvm::join(llvm::map_range(Planned->Events,
                                                 [](const PlannedEvent &Event) {
                                                   return StringRef(Event.Name);
                                                 }),
                                 ", ");
  if (Error Err = tryEvents(*Planned, Host))
    return locate(Names, std::move(Err));
  return Names;
}

} // namespace zbrs
