//===- SourceFlags.cpp - The flags that say what to sample ----------------===//

#include "SourceFlags.h"

#include "Console.h"

#include "zbrs/Pmu/EventCatalog.h"
#include "zbrs/Record/Record.h"
#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

using llvm::outs;

void SourceFlags::addTo(CommandLine &Flags) {
  Flags.section("What to sample");
  Flags.text("source", "NAME", Source,
             "auto (default) takes the best of brs (Zen3), lbr (Zen4 and "
             "later, Intel, Arm) and soft (any x86-64); step single-steps, ibs "
             "gives single branches "
             "on AMD, and ip IP samples");
  Flags.flag("kernel", Wanted.Kernel,
             "the kernel and its modules, in place of user code; on the whole "
             "machine, unless -p, -C or --cgroup says otherwise");
  Flags.list("event,e", "EVENT", Wanted.Events,
             "the event that triggers a sample, as perf spells it");
  Rate.addTo(Flags);
  Flags.flag("branch-any,b", Wanted.AnyBranch,
             "record branches of any kind (the default)");
  Flags.list("branch-filter,j", "LIST", Wanted.Filters,
             "the branches to record, as perf spells them (default: any,u)");
  Flags.number("depth", "N", Wanted.Depth, 2, SoftOptions::MaxDepth,
               formatv("branches in a stack (default: the hardware's; {0} with "
                       "soft, {1} with step)",
                       SoftOptions::DefaultDepth, SoftOptions::DefaultStepDepth)
                   .str()
                   .c_str());
  Flags.flag("mem", Wanted.Memory,
             "also sample loads, for BOLT's memory profile");
  Flags.number("ldlat", "N", Wanted.LoadLatency, 0, UINT32_MAX,
               "with --mem, keep only loads slower than N cycles");

  Flags.section("Instead of recording");
  Flags.flag("check", Check,
             "print what this machine offers, and how to get what it lacks");
  Flags.flag("self-test", SelfTest,
             "record a built-in program whose branches are known, and fail if "
             "the source gets them wrong");
  Flags.flag("dry-run", DryRun,
             "print the events and the equivalent 'perf record' line");
  Flags.flag("list-events", ListEvents, "print the names that -e takes here");
  Flags.text("sysroot", "DIR", Sysroot, "read sysfs and cpuinfo under DIR");

  Flags.section(""); // perf's flags, known only so that the refusal can help.
  Flags.flag("call-chains,g", CallChains, "");
  Flags.text("call-graph", "MODE", CallGraph, "");
}

Error SourceFlags::finish() {
  if (CallChains || !CallGraph.empty())
    return failUsage(
        CallGraph == "lbr"
            ? "'--call-graph lbr' keeps only the open calls in the branch "
              "stack, which make no branch profile"
            : "call chains are not recorded, as BOLT has no use for them",
        "leave out -g and --call-graph; the branches include every call");
  if (Source == "instrument")
    return failUsage(
        "the instrument source makes no recording",
        "give it to zbrs-optimize, whose --save-profile keeps the profile");
  if (Error Err = parseSource(Source).moveInto(Wanted.Source))
    return Err;
  return Rate.applyTo(Wanted);
}

void printRow(StringRef Label, const Twine &Text) {
  outs() << formatv("{0,-15}{1}\n", Label.empty() ? "" : (Label + ":").str(),
                    Console("zbrs-record").spell(Text.str()));
}

static void printObstacle(StringRef Label, Error Err) {
  Diagnostic Obstacle = takeDiagnostic(std::move(Err));
  printRow(Label, "no: " + Obstacle.Message);
  if (!Obstacle.Note.empty())
    for (StringRef Line : llvm::split(Obstacle.Note, '\n'))
      printRow("", "fix: " + Line);
}

static void printOffer(StringRef Label, Expected<std::string> Description) {
  if (Description)
    printRow(Label, "yes: " + *Description);
  else
    printObstacle(Label, Description.takeError());
}

static void printRight(StringRef Label, const Access &Rights, Reach Wanted) {
  if (Error Err = Rights.require(Wanted))
    printObstacle(Label, std::move(Err));
  else
    printRow(Label, "yes");
}

static void printRights(const Access &Rights) {
  constexpr uint64_t UsualRing = 516;
  printRow("paranoid",
           Rights.Paranoid ? std::to_string(*Rights.Paranoid) : "unknown");
  printRow("seccomp", Rights.HasSeccompFilter ? "a filter is active" : "none");
  printRight("own programs", Rights, Reach::OwnTasks);
  printRight("kernel code", Rights, Reach::Kernel);
  printRight("whole CPUs", Rights, Reach::AllTasks);
  std::optional<uint64_t> Limit = Rights.LockedMemoryLimit;
  printRow("locked memory",
           formatv("{0} KiB for each CPU, and {1} beyond that",
                   Rights.RingAllowance,
                   Limit ? std::to_string(*Limit) + " KiB" : "no limit"));
  if (Limit && (*Limit < UsualRing || Rights.RingAllowance < UsualRing))
    printRow("", "fix: small rings lose samples; raise 'ulimit -l' or "
                 "kernel.perf_event_mlock_kb");
}

static void printMachine(const Machine &Host) {
  printRow("processor", Host.Cpu.Name);
  printRow("kernel", Host.Kernel.getAsString());
  printRights(Host.Rights);
  for (const SourceTraits &Source : allSources())
    if (!Source.IsSoftware)
      printOffer(Source.Name, trySource(Source.Kind, Host));
  if (Error Err = checkSoftSource())
    printObstacle("soft", std::move(Err));
  else
    printRow("soft, step", "yes: ptrace is allowed");
  printOffer("--mem", tryLoads(Host));
}

static void printEvents(const Machine &Host) {
  for (const NamedEvent &Event : listEvents(Host)) {
    std::string Code =
        Event.Pmu ? Event.Pmu->Name + "/" + Event.Terms + "/" : "";
    std::string Line =
        formatv("{0,-25} {1,-27} {2}", Event.Name, Code, Event.Description);
    outs() << StringRef(Line).rtrim() << '\n';
  }
}

static void printAttributes(const PlannedEvent &Event) {
  const perf_event_attr &Attr = Event.Attr;
  printRow("event", Event.Name);
  outs() << formatv("  type={0} config={1:x} config1={2:x} config2={3:x}\n",
                    Attr.type, Attr.config, Attr.config1, Attr.config2)
         << formatv("  {0}={1} precise_ip={2}\n",
                    Attr.freq ? "sample_freq" : "sample_period",
                    Attr.sample_period, unsigned(Attr.precise_ip))
         << formatv("  sample_type={0:x} branch_sample_type={1:x}\n",
                    Attr.sample_type, Attr.branch_sample_type)
         << formatv("  exclude_user={0} exclude_kernel={1} exclude_hv={2} "
                    "exclude_guest={3}\n",
                    unsigned(Attr.exclude_user), unsigned(Attr.exclude_kernel),
                    unsigned(Attr.exclude_hv), unsigned(Attr.exclude_guest));
  if (!Event.Cpus.empty())
    outs() << formatv("  cpus={0:$[,]}\n",
                      llvm::make_range(Event.Cpus.begin(), Event.Cpus.end()));
  if (Event.IsPerCpuOnly)
    outs() << "  opened on whole CPUs, as this PMU cannot follow a task\n";
}

static void printPlan(const Plan &Planned,
                      llvm::ArrayRef<std::string> PerfTarget) {
  if (traitsOf(Planned.Source).IsSoftware) {
    outs() << "perf has no equivalent of this source\n";
    return;
  }
  llvm::for_each(Planned.Events, printAttributes);
  outs() << "perf record";
  for (const std::string &Word : Planned.PerfFlags)
    outs() << ' ' << shellQuote(Word);
  if (std::ranges::any_of(Planned.Events, &PlannedEvent::IsPerCpuOnly))
    outs() << " -a";
  for (const std::string &Word : PerfTarget)
    outs() << ' ' << shellQuote(Word);
  outs() << '\n';
}

Error SourceFlags::answer(const Console &Out,
                          llvm::ArrayRef<std::string> PerfTarget) const {
  Expected<Machine> Host = probeMachine(Sysroot);
  if (!Host)
    return Host.takeError();
  if (ListEvents)
    printEvents(*Host);
  if (Check)
    printMachine(*Host);
  if (!Check && !DryRun)
    return Error::success();
  outs().flush();

  // A dry run opens nothing, so it can plan for another machine's files.
  Expected<Plan> Planned =
      DryRun ? planRecording(Wanted, *Host) : planAndTry(Wanted, *Host);
  if (!Planned)
    return Planned.takeError();
  for (const Diagnostic &Warning : Planned->Warnings)
    Out.warn(Warning);
  printRow("source", Planned->describe());
  if (DryRun)
    printPlan(*Planned, PerfTarget);
  return Error::success();
}

} // namespace zbrs
