//===- Planner.cpp - From a request to the events to open -----------------===//

#include "zbrs/Pmu/Planner.h"

#include "BranchFilter.h"
#include "EventPlanner.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

static Error checkUsage(const Request &Wanted) {
  if (!llvm::is_contained<StringRef>(
          {"auto", "brs", "lbr", "ibs", "ip", "step"}, Wanted.Source))
    return failUsage("unknown source '" + Wanted.Source + "'",
                     "--source takes auto, brs, lbr, ibs, ip or step");
  if (Wanted.Period && Wanted.Frequency)
    return failUsage("-c and -F both say how often to sample",
                     "leave out one of the two");
  if (Wanted.LoadLatency && !Wanted.Memory)
    return failUsage("--ldlat has no meaning without --mem",
                     "add --mem, or leave it out");
  if (Wanted.EveryBranch && Wanted.Source != "auto" && Wanted.Source != "step")
    return failUsage("the " + Wanted.Source +
                         " source cannot record every branch",
                     "leave out --source or --every-branch");
  return Error::success();
}

/// Stepping samples user code by CPU time, so it can stand in for these.
static bool countsTime(StringRef Event) {
  auto [Name, Letters] = Event.split(':');
  return Letters.find_first_not_of("upP") == StringRef::npos &&
         llvm::is_contained<StringRef>(
             {"cycles", "cpu-cycles", "cpu-clock", "task-clock"}, Name);
}

/// Refuses what would make stepping record something else than was asked.
static Error checkStep(const Request &Wanted, uint64_t Filter) {
  if (uint64_t Extra =
          Filter & ~uint64_t(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER))
    return fail("the step source has no branch filter '" +
                    spellBranchFilter(Extra) + "'",
                "use '-j any,u', which is what BOLT needs");
  for (const std::string &Event : Wanted.Events)
    if (!countsTime(Event))
      return fail("the step source cannot sample on '" + Event + "'",
                  "leave out -e, or use --source=ip for plain samples");
  if (Wanted.Memory)
    return fail("the step source cannot sample loads",
                "leave out --mem, or record the loads in another run with "
                "'--source=ip --mem'");
  return Error::success();
}

static Expected<Plan> planStep(const Request &Wanted, std::string Reason) {
  Expected<uint64_t> Filter = parseBranchFilter(Wanted);
  if (!Filter)
    return Filter.takeError();
  if (Error Err = checkStep(Wanted, *Filter))
    return Wanted.Source == "auto" ? locate(Reason, std::move(Err))
                                   : std::move(Err);
  Plan Result{"step", std::move(Reason), {}, {}};
  if (Wanted.Period)
    Result.Warnings.push_back(
        {"the step source samples by CPU time, and ignores -c",
         "use -F to say how often"});
  return Result;
}

/// The source that "auto" tries. No machine has both kinds of stack, so if this
/// one is missing, its reason is the one worth telling.
static StringRef likeliestSource(const Machine &Host) {
  const PmuDevice *Core = Host.findPmu("cpu");
  if (Core && Core->depth())
    return Core->Events.contains("branch-brs") ? "brs" : "lbr";
  return Host.Cpu.isZen3() ? "brs" : "lbr";
}

/// An event that belongs to one source asks for that source by name.
static StringRef namedSource(const Request &Wanted) {
  if (Wanted.Source != "auto")
    return Wanted.Source;
  for (StringRef Event : Wanted.Events) {
    if (Event.contains("branch-brs"))
      return "brs";
    if (Event.starts_with("ibs_op/"))
      return "ibs";
  }
  return "";
}

static Expected<Plan> planHardware(const Request &Wanted, const Machine &Host,
                                   StringRef Source, std::string Reason) {
  Plan Result{Source.str(), std::move(Reason), {}, {}};
  if (Error Err = planEvents(Wanted, Host, Result))
    return Err;
  return Result;
}

/// What "auto" takes on a machine with no branch stack, for the reason given.
static Expected<Plan> planWithoutStack(const Request &Wanted,
                                       const Machine &Host,
                                       std::string Reason) {
  // Stepping sees no loads, and the IBS event that does sees branches too.
  bool WantsStacks = Wanted.AnyBranch || !Wanted.Filters.empty() ||
                     Wanted.Depth || !Wanted.Events.empty();
  if (Wanted.Memory && !WantsStacks && Host.findPmu("ibs_op"))
    return planHardware(Wanted, Host, "ibs",
                        "only IBS sees both loads and branches: " + Reason);
  return planStep(Wanted, std::move(Reason));
}

Expected<Plan> planRecording(const Request &Wanted, const Machine &Host) {
  if (Error Err = checkUsage(Wanted))
    return Err;
  if (Wanted.EveryBranch)
    return planStep(Wanted, "only stepping sees every branch");
  StringRef Named = namedSource(Wanted);
  if (Named == "step")
    return planStep(Wanted, "software stepping, as asked");

  StringRef Source = Named.empty() ? likeliestSource(Host) : Named;
  Expected<std::string> Description = findSource(Source, Host);
  if (!Description && Named.empty())
    return planWithoutStack(Wanted, Host,
                            takeDiagnostic(Description.takeError()).Message);
  if (!Description)
    return locate("cannot use the " + Source + " source",
                  Description.takeError());
  return planHardware(Wanted, Host, Source,
                      *Description +
                          (Named.empty() ? ", the best here" : ", as asked"));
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
  // If the flags are at fault, stepping would only hide the mistake.
  if (!namedSource(Wanted).empty() || opensByDefault(Host))
    return Err;
  return planStep(Wanted, takeDiagnostic(std::move(Err)).Message);
}

} // namespace zbrs
