//===- Training.cpp - Samples the workload --------------------------------===//

#include "zbrs/Workload/Training.h"

#include "TrainingRuns.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Record/Record.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace zbrs {

namespace {

class Trainer {
public:
  Trainer(const TrainingOptions &Options, Harness &Runs,
          std::vector<MappedFile> Files, DataGoal Goal)
      : Options(Options), Runs(Runs), Goal(Goal),
        SeenBranches(std::move(Files)) {}

  Expected<Training> run();

private:
  Expected<RecordResult> recordTo(const std::string &Pipe,
                                  const ProcessSetup &Setup,
                                  const Server *Running);
  void addRun(CountSet Folded);
  Expected<ProcessEnd> recordAndFold(const ProcessSetup &Setup,
                                     const Server *Running);
  Error trainOnce();
  bool wantsMore();
  bool isAddedRun() const { return Run > Options.Runs; }
  Error checkHasSamples() const;

  const TrainingOptions &Options;
  Harness &Runs;
  DataGoal Goal;
  const JobHooks &Hooks = Runs.Hooks;
  TrainingRuns Repeats{Options, Hooks};
  Novelty SeenBranches;
  TaskLengths Lengths;
  uint64_t Run = 0;
  Training Result{.Samples = {.Sum = CountSet()}};
  /// The counts of the current run, until it is known to have succeeded.
  CountSet Latest;
  /// The next run after which Goal is asked.
  uint64_t NextCheck = 0;
  /// False once a run has failed or been idle, as later ones would be too.
  bool IsRepeatable = true;
  /// Why a run that had samples gave no counts.
  std::optional<Diagnostic> WhyNoCounts;
  /// Run 1's branch count in the binaries; zeroed after an idle-run warning.
  uint64_t FirstBranches = 0;
};

} // namespace

Expected<RecordResult> Trainer::recordTo(const std::string &Pipe,
                                         const ProcessSetup &Setup,
                                         const Server *Running) {
  RecordOptions Recording{.Wanted = Options.Sampling,
                          .Sysroot = Options.Sysroot,
                          .Overhead = Options.Overhead,
                          .AllowsShortTransfers = Options.AllowsShortTransfers,
                          .Seen = &SeenBranches,
                          .Lengths = &Lengths,
                          .Command = Setup.Command,
                          .CommandLog = Setup.Stderr,
                          .Duration = Options.Duration,
                          .Output = Pipe};
  if (Running || !Options.Pids.empty())
    Recording.Targets = {.Scope = Target::Kind::Processes,
                         .Pids = Running ? std::vector{Running->rootPid()}
                                         : Options.Pids};
  RecordHooks Progress;
  Progress.OnStart = [&](const Plan &Planned) {
    if (Run == 1) {
      Hooks.OnStep("source: " + Planned.describe());
      llvm::for_each(Planned.Warnings, Hooks.OnWarning);
    }
    if (Setup.Command.empty())
      Hooks.OnStep("recording the running processes; Ctrl-C ends the training");
    else if (!isAddedRun())
      Hooks.OnStep(formatv("recording run {0} of {1}{2}", Run, Options.Runs,
                           Options.AddsRuns ? " or more" : ""));
  };
  std::optional<Expected<RecordResult>> Recorded;
  Repeats.supervise([&] { Recorded = record(Recording, Progress); },
                    [&] { return Running && Running->hasEnded(); });
  return std::move(*Recorded);
}

static Expected<ProfileInputs> foldFrom(const FileDescriptor &Pipe,
                                        SampleUse Use) {
  std::vector<InputFile> Files;
  Files.emplace_back("the recording", Pipe);
  std::vector<Diagnostic> KnownToRecorder;
  return readInputs(std::move(Files), {.Use = Use, .MaxMappings = UINT64_MAX},
                    KnownToRecorder);
}

void Trainer::addRun(CountSet Folded) {
  uint64_t Branches = 0;
  for (const ObjectCounts &Object : Folded.Objects)
    if (SeenBranches.concerns({Object.Path, /*Inode=*/0, Object.Id}))
      Branches += Object.arrivals();
  if (Run == 1) {
    // After a run with only a few moments in the binaries, the next can miss
    // them by chance.
    constexpr double LeastMoments = 10;
    double Moments =
        Folded.Split && !Folded.Split->HasEveryBranch
            ? double(Folded.Split->Moments) * double(Branches) /
                  double(std::max<uint64_t>(Folded.Totals.Entries, 1))
            : LeastMoments;
    FirstBranches = Moments >= LeastMoments ? Branches : 0;
  } else if (FirstBranches >= 10 * LeastWeight &&
             Branches < FirstBranches / 10 && !countCtrlC()) {
    Hooks.OnWarning(describeIdleRun("run " + Twine(Run), "the first"));
    FirstBranches = 0;
    IsRepeatable = false;
  }
  Result.Samples.Sum->add(std::move(Folded));
}

Expected<ProcessEnd> Trainer::recordAndFold(const ProcessSetup &Setup,
                                            const Server *Running) {
  SampleUse Use = Options.Sampling.Source == SourceKind::Ip
                      ? SampleUse::Ips
                      : SampleUse::Branches;
  std::chrono::nanoseconds Earlier = readReapedTime();
  std::optional<Expected<RecordResult>> RecordEnd;
  std::optional<Expected<ProfileInputs>> FoldEnd;
  if (Error Err = recordThroughPipe(
          [&](const std::string &Pipe) {
            RecordEnd = recordTo(Pipe, Setup, Running);
          },
          [&](const FileDescriptor &Pipe) { FoldEnd = foldFrom(Pipe, Use); }))
    return Err;
  Expected<RecordResult> &Recorded = *RecordEnd;
  Expected<ProfileInputs> &Folded = *FoldEnd;
  if (!Recorded) {
    llvm::consumeError(Folded.takeError());
    return Recorded.takeError();
  }
  if (Folded)
    Result.Samples.Sources.merge(Folded->Sources);
  else if (Diagnostic Cause = takeDiagnostic(Folded.takeError());
           Recorded->Samples)
    WhyNoCounts = std::move(Cause);
  if (Folded && Folded->Sum)
    Latest = std::move(*Folded->Sum);

  // Treat the workload's death by Ctrl-C or a forwarded signal as an interrupt.
  if (Recorded->Signal == SIGINT
          ? !countCtrlC()
          : Recorded->Signal && Recorded->Signal == lastSignal())
    noteInterrupt(Recorded->Signal);
  if (!Recorded->ExitStatus && !isAddedRun()) {
    llvm::for_each(Recorded->Warnings, Hooks.OnWarning);
    if (Recorded->Lookaheads && Recorded->Lookaheads->Overhead)
      Hooks.OnStep(formatv("overhead: {0:P0} of the workload's CPU time",
                           *Recorded->Lookaheads->Overhead));
  }
  return ProcessEnd{
      .ExitStatus = Recorded->ExitStatus,
      .Signal = Recorded->Signal,
      .CpuSeconds =
          std::chrono::duration<double>(readReapedTime() - Earlier).count()};
}

Error Trainer::trainOnce() {
  if (Error Err = checkInterrupt())
    return Err;
  if (Error Err = Runs.prepare())
    return Err;
  // The user sees the output of only those runs that were asked for.
  std::string Log = isAddedRun() ? "/dev/null" : "";
  ProcessSetup Setup{.Stdout = Log, .Stderr = Log};
  if (Options.Pids.empty())
    Setup.Command = Runs.Options.Command;
  Expected<RunEnd> End =
      Runs.run(Setup, [&](const ProcessSetup &Driven, const Server *Running) {
        return recordAndFold(Driven, Running);
      });
  if (!End)
    return End.takeError();
  if (Run == 1 && Options.Pids.empty())
    Result.CpuSeconds = End->CpuSeconds;
  return End->Fault ? fail(describeTrainingFault(*End->Fault))
                    : Error::success();
}

Error Trainer::checkHasSamples() const {
  if (Result.Samples.Sum->Totals.Samples)
    return Error::success();
  if (WhyNoCounts)
    return fail(FailureKind::NotSampled, WhyNoCounts->Message);
  if (!Options.Pids.empty() || Runs.Options.isServer())
    return fail(
        "the profile is empty: the server was idle while it was recorded",
        "give it more work with " + Setting::Load +
            "; a second of its CPU time is a good start");
  return fail("the profile is empty: the workload ended before any sample "
              "was taken",
              "give it more work; a second of CPU time is a good start");
}

bool Trainer::wantsMore() {
  if (!Options.AddsRuns || !IsRepeatable)
    return false;
  bool HasTime =
      Result.Seconds * double(Run + 1) / double(Run) <= Goal.MaxSeconds;
  // Judging can take longer than a run, so it waits for a quarter more data.
  if (HasTime && Run < NextCheck)
    return true;
  NextCheck = Run + Run / 4;
  // A short run can end before its first sample, but not ten times over.
  constexpr uint64_t MaxEmptyRuns = 10;
  if (!Goal.NeedsMore(Result.Samples).value_or(Run < MaxEmptyRuns))
    return false;
  if (HasTime && !isAddedRun())
    Hooks.OnStep(formatv("recording more runs, without their output, until "
                         "there is enough data or training has taken {0:F0} s",
                         Goal.MaxSeconds));
  Result.RanOutOfTime = !HasTime;
  return HasTime;
}

Expected<Training> Trainer::run() {
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
  auto RunOnce = [&](uint64_t Number) -> Error {
    Run = Number;
    Error Err = trainOnce();
    Result.Seconds =
        std::chrono::duration<double>(Clock::now() - Start).count();
    if (!Err || !isAddedRun() || countCtrlC() || pendingInterrupt()) {
      addRun(std::exchange(Latest, {}));
      return Err;
    }
    // The user did not ask for this run, so its failure must not end the job.
    Hooks.OnWarning({formatv("run {0} is left out, and ends the training: {1}",
                             Run, takeDiagnostic(std::move(Err)).Message),
                     "make the workload repeatable with " + Setting::Prepare +
                         ", or pass " + Setting::Runs + "=1"});
    IsRepeatable = false;
    return Error::success();
  };
  Error Err = Repeats.repeat(RunOnce, [&] { return wantsMore(); });
  if (isAddedRun())
    Hooks.OnStep(
        formatv("recorded {0:N} runs in {1:F1} s", Run, Result.Seconds));
  bool IsHardToRepeat = Repeats.wasCutShort() || !Options.Pids.empty();
  if (Err &&
      (!IsHardToRepeat || (Options.NeedsWholeTraining && pendingInterrupt())))
    return Err;
  if (Error Empty = checkHasSamples()) {
    if (Repeats.wasCutShort())
      noteInterrupt(SIGINT);
    return llvm::joinErrors(std::move(Err), std::move(Empty));
  }
  Result.WasCutShort = Repeats.wasCutShort();
  if (Err)
    Result.Fault = takeDiagnostic(std::move(Err));
  return std::move(Result);
}

/// Fails if the processes \p Pids run a build of \p Wanted that is neither
/// \p Wanted itself nor one of \p OldBinaries. The recording would show the
/// mismatch too, but only after the whole training.
static Error checkBuildIsKnown(const std::vector<pid_t> &Pids,
                               const NamedBuild &Wanted,
                               std::span<const NamedBuild> OldBinaries) {
  proc::BuildIdReader Ids;
  pid_t Other = 0;
  for (pid_t Pid : proc::listTrees(Pids))
    for (const proc::Mapping &Code : proc::readCodeMappings(Pid)) {
      BuildId Id = Ids.read(Pid, Code.Map);
      StringRef Name = StringRef(Code.Map.File.Name).split(" (deleted)").first;
      if (Id == Wanted.Id)
        return Error::success();
      if (Id.empty() || !(Wanted.isNamedLike(Name) || Id.isTwinOf(Wanted.Id)))
        continue;
      if (std::ranges::count(OldBinaries, Id, &NamedBuild::Id))
        return Error::success();
      Other = Pid;
    }
  if (!Other || Wanted.Id.empty())
    return Error::success();
  return fail(
      formatv("process {0} runs another build than '{1}'", Other, Wanted.Path),
      formatv("name the file that it runs with {0}; for a program, that is "
              "/proc/{1}/exe",
              Setting::OldBinary, Other));
}

Expected<Training> sampleWorkload(const TrainingOptions &Options, Harness &Runs,
                                  std::span<const NamedBuild> Binaries,
                                  std::span<const NamedBuild> OldBinaries,
                                  DataGoal Goal) {
  for (const NamedBuild &Each : Binaries)
    if (Error Err = checkBuildIsKnown(Options.Pids, Each, OldBinaries))
      return Err;
  std::vector<MappedFile> Files;
  for (std::span<const NamedBuild> Builds : {Binaries, OldBinaries})
    for (const NamedBuild &Each : Builds)
      if (llvm::SmallString<128> Path;
          !llvm::sys::fs::real_path(Each.Path, Path) || !Each.Id.empty())
        Files.push_back({.Name = Path.str().str(), .Id = Each.Id});
  return Trainer(Options, Runs, std::move(Files), Goal).run();
}

Expected<std::optional<std::string>>
findReasonToCount(const TrainingOptions &Options) {
  if (Options.Instruments)
    return "counters in a copy, as asked";
  Error Obstacle = Options.Sampling.Source || !Options.Pids.empty()
                       ? Error::success()
                       : checkCanRecordBranches(Options.Sysroot);
  if (!Obstacle)
    return std::nullopt;
  if (hasKind(Obstacle, FailureKind::Usage))
    return Obstacle;
  return takeDiagnostic(std::move(Obstacle)).Message;
}

} // namespace zbrs
