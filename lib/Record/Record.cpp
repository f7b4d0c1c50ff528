//===- Record.cpp - Makes a recording -------------------------------------===//

#include "zbrs/Record/Record.h"

#include "zbrs/Collect/Collector.h"
#include "zbrs/Collect/Process.h"
#include "zbrs/Record/OutputFile.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace zbrs {
namespace {

class Recorder {
public:
  Recorder(const RecordOptions &Options, const RecordHooks &Hooks, Machine Host,
           Plan Planned)
      : Options(Options), Hooks(Hooks), Host(std::move(Host)),
        Planned(std::move(Planned)), File(Options.Output),
        Watch(Options.Duration, Hooks.OnStatus, Hooks.ShouldEnd) {}

  Expected<RecordResult> run();

private:
  Error trace();
  Error collect(SignalRelay &Relay);
  perf::Metadata describe() const;
  Error makeWriter(std::vector<perf::EventDescription> Events);
  void announce() const;
  Error finish(const std::string &BusiestProgram);

  const RecordOptions &Options;
  const RecordHooks &Hooks;
  Machine Host;
  Plan Planned;
  OutputFile File;
  Monitor Watch;
  std::optional<Workload> Program;
  std::optional<perf::Writer> Out;
  RecordResult Result;
};

} // namespace

perf::Metadata Recorder::describe() const {
  utsname Kernel{};
  ::uname(&Kernel);
  perf::Metadata About{Kernel.release,
                       Kernel.machine,
                       Options.Invocation,
                       {{"source", nameOf(Planned.Source)}}};
  About.ConfiguredCpus = ::sysconf(_SC_NPROCESSORS_CONF);
  About.OnlineCpus = ::sysconf(_SC_NPROCESSORS_ONLN);
  if (traitsOf(Planned.Source).IsSoftware)
    return About; // The PMU's traits would misdescribe stepped branches.
  About.CpuId = Host.Cpu.cpuId();
  for (const PmuDevice &Pmu : Host.Pmus)
    About.Pmus.push_back(
        {Pmu.Name, Pmu.Type, {Pmu.Caps.begin(), Pmu.Caps.end()}});
  return About;
}

Error Recorder::makeWriter(std::vector<perf::EventDescription> Events) {
  Out.emplace(File.takeDescriptor(), Options.Output, std::move(Events),
              describe(),
              perf::WriterOptions{File.isPipe(), Options.Compress,
                                  Options.MaxSize, Hooks.OnMapping});
  // A file repeats most of its header at the end.
  if (uint64_t Overhead = 2 * Out->size(); Overhead > Options.MaxSize)
    return failUsage(
        formatv("the headers alone take about {0:N} bytes", Overhead),
        "give " + Setting::MaxSize + " more");
  return Out->finishRound();
}

void Recorder::announce() const {
  if (Hooks.OnStart)
    Hooks.OnStart(Planned);
}

Error Recorder::finish(const std::string &BusiestProgram) {
  if (Out->isFull())
    Result.Cause = RecordResult::Ending::MaxSize;
  else if (Watch.timeLeft().count() == 0)
    Result.Cause = RecordResult::Ending::Duration;
  if (Error Err = Out->finish())
    return Err;
  Result.Source = Planned.Source;
  Result.Samples = Out->samples();
  Result.FileSize = Out->size();
  Result.IsPipe = File.isPipe();
  // Keep the user's spelling, unless the command was a wrapper or on PATH.
  Result.Program =
      Program && llvm::sys::fs::equivalent(Program->name(), BusiestProgram)
          ? Program->name()
          : BusiestProgram;
  return Error::success();
}

#ifdef __x86_64__
static SoftOptions chooseSoftOptions(const RecordOptions &Options,
                                     SourceKind Source, const Machine &Host) {
  SoftOptions Sampling;
  Sampling.Interprets = Source == SourceKind::Soft;
  Sampling.Depth = Options.Wanted.Depth.value_or(
      Sampling.Interprets ? SoftOptions::DefaultDepth
                          : SoftOptions::DefaultStepDepth);
  Sampling.Seen = Sampling.Interprets ? Options.Seen : nullptr;
  Sampling.AdaptsRate = Sampling.Seen && !Options.Wanted.IsContinuous;
  // Under a low cap, more ticks are worth more than longer ones.
  bool IsDense = Sampling.AdaptsRate && Options.overhead() >= 100;
  Sampling.Window = Options.Window.value_or(
      Options.Wanted.IsContinuous ? SoftOptions::ContinuousWindow
      : IsDense                   ? SoftOptions::TrainingWindow
                                  : SoftOptions::DefaultWindow);
  if (Sampling.AdaptsRate)
    Sampling.WeightUnit = SoftOptions::TrainingWeightUnit;
  if (Options.Wanted.IsContinuous) {
    // A window of modelled time passes at about this many units a nanosecond.
    constexpr uint64_t UnitsPerNanosecond = 4;
    Sampling.WeightUnit = std::chrono::nanoseconds(
        BranchesPerCount * Sampling.Window / UnitsPerNanosecond);
    Sampling.MaxWindows = SoftOptions::ContinuousMaxWindows;
    Sampling.AwaitsSleepers = true;
    Sampling.CacheSize = SoftOptions::ContinuousCacheSize;
  }
  Sampling.Overhead = Options.overhead();
  Sampling.MayOpenEvents = !Host.Rights.OwnTasksError;
  Sampling.AllowsShortTransfers = Options.AllowsShortTransfers;
  Sampling.Frequency = Options.Wanted.frequency(SoftOptions::MaxFrequency);
  Sampling.EveryBranch = Options.Wanted.EveryBranch;
  Sampling.SkipLoader = Options.SkipLoader;
  return Sampling;
}
#else
static Error failWithoutX86(SourceKind Source) {
  return fail("the " + nameOf(Source) + " source needs an x86-64 processor",
              "take IP samples with " + Setting::Source + "=ip");
}
#endif

Error Recorder::trace() {
#ifdef __x86_64__
  SoftOptions Sampling = chooseSoftOptions(Options, Planned.Source, Host);
  if (Error Err = makeWriter({describeSoftEvent(Sampling)}))
    return Err;
  Expected<SoftResult> Traced =
      traceWorkload({Program ? &*Program : nullptr, Options.Targets}, Sampling,
                    *Out, Watch, [&] {
                      announce();
                      File.keep();
                    });
  if (!Traced)
    return Traced.takeError();
  Result.Branches = Traced->Branches;
  Result.Lookaheads = std::move(Traced->Lookaheads);
  Result.Warnings = std::move(Traced->Warnings);
  return finish(Traced->BusiestProgram);
#else
  return failWithoutX86(Planned.Source);
#endif
}

Error Recorder::collect(SignalRelay &Relay) {
  Expected<std::vector<unsigned>> Cpus = readOnlineCpus(Options.Sysroot);
  if (!Cpus)
    return Cpus.takeError();
  CollectorOptions Setup{Options.Targets,
                         std::move(*Cpus),
                         Options.RingPages,
                         [&](int Code, const PlannedEvent &Event, pid_t Tid) {
                           return explainOpenFailure(Code, Event, Tid,
                                                     Host.Rights);
                         },
                         Options.Lengths,
                         Options.Sysroot};
  if (Setup.Targets.Scope == Target::Kind::Command)
    Setup.Targets.Pids = {Program->pid()};

  Collector Events;
  if (Error Err = Events.open(Planned, Setup))
    return Err;
  if (Error Err = makeWriter(Events.describe()))
    return Err;
  if (Error Err = Events.start(*Out))
    return Err;
  announce();
  if (Program) {
    Relay.wakeOnChild();
    Program->release();
    if (Error Err = Program->checkLaunch())
      return Err;
  }
  File.keep();
  Expected<Collected> Gathered = Events.run(Watch, [&] {
    return Program ? Program->hasEnded() : pendingInterrupt();
  });
  if (!Gathered)
    return Gathered.takeError();
  Result.Warnings = std::move(Gathered->Warnings);
  return finish(Gathered->BusiestProgram);
}

Expected<RecordResult> Recorder::run() {
  // This comes before the fork, as it may take standard output away.
  if (Error Err = File.open())
    return Err;
  if (!Options.Command.empty()) {
    Expected<Subprocess> Held = holdProcess({.Command = Options.Command,
                                             .Stdout = Options.CommandLog,
                                             .Stderr = Options.CommandLog},
                                            [] { return true; });
    if (!Held)
      return Held.takeError();
    Program.emplace(std::move(*Held));
  }
  SignalRelay Relay(SignalRelay::Policy::LeaveToChild,
                    Program ? Program->pid() : 0);
  Error Err = traitsOf(Planned.Source).IsSoftware ? trace() : collect(Relay);
  Out.reset(); // The reader of a pipe need not wait for the command.
  if (!Err && Hooks.OnFinish)
    Hooks.OnFinish(Result);
  if (Program && File.isKept()) {
    int Status = Program->wait();
    Result.ExitStatus = shellStatus(Status);
    Result.Signal = WIFSIGNALED(Status) ? WTERMSIG(Status) : 0;
  }
  if (Err)
    return Err;
  return std::move(Result);
}

static Error checkOutputIsNoProgram(const RecordOptions &Options) {
  for (const std::string &Word : Options.Command)
    if (llvm::sys::fs::is_regular_file(Word) &&
        llvm::sys::fs::can_execute(Word) &&
        llvm::sys::fs::equivalent(Word, Options.Output))
      return failUsage("the recording would replace the program '" + Word + "'",
                       "give " + Setting::Output +
                           " another name, such as perf.data");
  return Error::success();
}

static Error checkTracing(const RecordOptions &Options, const Plan &Planned) {
  if ((Options.Targets.isPerCpu() && !Options.Wanted.IsContinuous) ||
      !Options.Targets.Cpus.empty())
    return fail(formatv("{1} and {2} need perf events, but the source is {0}",
                        Planned.describe(), Setting::AllCpus, Setting::Cpus),
                "record a command, use " + Setting::Attach +
                    ", or take IP samples with " + Setting::Source + "=ip");
  if (!traitsOf(Planned.Source).CanAttach &&
      Options.Targets.Scope != Target::Kind::Command)
    return fail("the " + nameOf(Planned.Source) +
                    " source cannot attach to a process",
                "record a command, or use " + Setting::Source + "=soft");
  if (Options.Wanted.Frequency > SoftOptions::MaxFrequency)
    return failUsage(formatv("the {0} source takes at most {1} ticks a second",
                             nameOf(Planned.Source), SoftOptions::MaxFrequency),
                     "give " + Setting::Frequency + " less, or use " +
                         Setting::EveryBranch);
  return Error::success();
}

Error checkSoftSource() {
#ifdef __x86_64__
  return trySoftSource();
#else
  return failWithoutX86(SourceKind::Soft);
#endif
}

Error checkCanRecordBranches(StringRef Sysroot) {
  Expected<Machine> Host = probeMachine(Sysroot);
  if (!Host)
    return Host.takeError();
  Expected<Plan> Planned = planAndTry({}, *Host);
  if (!Planned || !traitsOf(Planned->Source).IsSoftware)
    return Planned.takeError();
  Error Err = checkSoftSource();
  return Err ? fail(Planned->Reason + "; " +
                    takeDiagnostic(std::move(Err)).Message)
             : std::move(Err);
}

static Expected<Plan> planOn(const Machine &Host,
                             const RecordOptions &Options) {
  Request Wanted = Options.Wanted;
  Wanted.WholeCpus = Options.Targets.isPerCpu();
  Wanted.IsTraining = Options.mayBeDense();
  Expected<Plan> Planned = planAndTry(Wanted, Host);
  if (!Planned)
    return Planned.takeError();
  if (traitsOf(Planned->Source).IsSoftware)
    if (Error Err = checkTracing(Options, *Planned))
      return Err;
  if (!traitsOf(Planned->Source).HasBudget &&
      (Options.Overhead || Options.Window))
    Planned->Warnings.push_back(
        {"the " + nameOf(Planned->Source) + " source ignores " +
             Setting::Overhead + " and " + Setting::Window,
         "leave them out, or use " + Setting::Source + "=soft"});
  return Planned;
}

Expected<Plan> planRecord(const RecordOptions &Options) {
  Expected<Machine> Host = probeMachine(Options.Sysroot);
  return Host ? planOn(*Host, Options) : Host.takeError();
}

Expected<RecordResult> record(const RecordOptions &Options,
                              const RecordHooks &Hooks) {
  if (Error Err = checkOutputIsNoProgram(Options))
    return Err;
  Expected<Machine> Host = probeMachine(Options.Sysroot);
  if (!Host)
    return Host.takeError();
  Expected<Plan> Planned = planOn(*Host, Options);
  if (!Planned)
    return Planned.takeError();
  return Recorder(Options, Hooks, std::move(*Host), std::move(*Planned)).run();
}

Error recordThroughPipe(llvm::function_ref<void(const std::string &)> Record,
                        llvm::function_ref<void(const FileDescriptor &)> Read) {
  std::array<int, 2> Ends{};
  if (::pipe2(Ends.data(), O_CLOEXEC) != 0)
    return failErrno(errno, "cannot make a pipe", "raise 'ulimit -n'");
  // Each side closes its end as it returns, so that the other cannot block.
  std::thread Reader = withSignalsBlocked(
      [&] { return std::thread([&] { Read(FileDescriptor(Ends[0])); }); });
  Record(FileDescriptor(Ends[1]).path());
  Reader.join();
  return Error::success();
}

} // namespace zbrs
