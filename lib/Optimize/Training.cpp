//===- Training.cpp - Samples the workload --------------------------------===//

#include "Training.h"

#include "OldProfile.h"
#include "SampledProfile.h"
#include "SavedProfile.h"
#include "TrainingRuns.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Record/Record.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <future>
#include <unistd.h>

namespace zbrs {

namespace {

class Trainer {
public:
  Trainer(std::span<const Job> Jobs, Harness &Runs,
          std::vector<MappedFile> Files)
      : Jobs(Jobs), Runs(Runs), Learnt(std::move(Files)) {}

  Expected<ProfileSet> run();

private:
  Expected<RecordResult> recordTo(const FileDescriptor &Pipe,
                                  const ProcessSetup &Setup,
                                  const Server *Running);
  void addRun(InputCounts Folded);
  Expected<ProcessEnd> recordAndFold(const ProcessSetup &Setup,
                                     const Server *Running);
  Error trainOnce();
  Expected<ProfileSet> convert() const;

  std::span<const Job> Jobs;
  Harness &Runs;
  const OptimizeOptions &Options = Jobs.front().Options;
  const JobHooks &Hooks = Runs.Hooks;
  TrainingRuns Repeats{Options, Hooks};
  Novelty Learnt;
  TaskLengths Lengths;
  uint64_t Run = 0;
  InputCounts Counts{.Split = SampleSplit()};
  /// Why a run that had samples gave no counts.
  std::optional<Diagnostic> Useless;
  /// The first run's branches in the binaries, until a later one falls short.
  uint64_t FirstBranches = 0;
  double FirstCpuSeconds = 0;
};

} // namespace

Expected<RecordResult> Trainer::recordTo(const FileDescriptor &Pipe,
                                         const ProcessSetup &Setup,
                                         const Server *Running) {
  RecordOptions Recording{.Wanted = Options.Sampling,
                          .Sysroot = Options.Sysroot,
                          .Overhead = Options.Overhead,
                          .AllowsShortTransfers = Options.AllowsShortTransfers,
                          .Training = &Learnt,
                          .Lengths = &Lengths,
                          .Command = Setup.Command,
                          .Duration = Options.Duration,
                          .Output = Pipe.path()};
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
    if (!Setup.Command.empty())
      Hooks.OnStep(formatv("recording run {0} of {1}", Run, Options.Runs));
    else
      Hooks.OnStep("recording the running processes; Ctrl-C ends the training");
  };
  std::optional<Expected<RecordResult>> Result;
  Repeats.supervise([&] { Result = record(Recording, Progress); },
                    [&] { return Running && Running->hasEnded(); });
  return std::move(*Result);
}

/// Closes \p Pipe, so that the recorder does not wait for a fold that has
/// failed.
static Expected<InputCounts> foldFrom(FileDescriptor Pipe, SampleUse Use) {
  InputFile Input("the recording", Pipe);
  std::vector<Diagnostic> KnownToRecorder;
  return readCounts(
      {&Input, 1},
      {.Use = Use, .SplitsHalves = true, .MaxMappings = UINT64_MAX},
      KnownToRecorder);
}

void Trainer::addRun(InputCounts Folded) {
  uint64_t Branches = 0;
  for (const ObjectCounts &Object : Folded.Sum.Objects)
    if (Learnt.concerns({Object.Path, /*Inode=*/0, Object.Id}))
      Branches += Object.arrivals();
  if (Run == 1) {
    FirstBranches = Branches;
  } else if (FirstBranches >= 10 * FewestCounts &&
             Branches < FirstBranches / 10 && !countCtrlC()) {
    Hooks.OnWarning(describeIdleRun("run " + Twine(Run), "the first"));
    FirstBranches = 0;
  }
  Counts.Sum.add(std::move(Folded.Sum));
  Counts.Split->add(std::move(*Folded.Split));
}

Expected<ProcessEnd> Trainer::recordAndFold(const ProcessSetup &Setup,
                                            const Server *Running) {
  std::array<int, 2> Ends{};
  if (::pipe2(Ends.data(), O_CLOEXEC) != 0)
    return failErrno(errno, "cannot make a pipe", "raise 'ulimit -n'");
  std::future<Expected<InputCounts>> Fold = withSignalsBlocked([&] {
    return std::async(std::launch::async, foldFrom, FileDescriptor(Ends[0]),
                      Options.Sampling.Source == SourceKind::Ip
                          ? SampleUse::Ips
                          : SampleUse::Branches);
  });
  std::chrono::nanoseconds Earlier = readReapedTime();
  // Only once this statement has closed the pipe can the fold end.
  Expected<RecordResult> Recorded =
      recordTo(FileDescriptor(Ends[1]), Setup, Running);
  Expected<InputCounts> Folded = Fold.get();
  if (!Recorded) {
    llvm::consumeError(Folded.takeError());
    return Recorded.takeError();
  }
  if (Folded) {
    addRun(std::move(*Folded));
  } else {
    if (Diagnostic Cause = takeDiagnostic(Folded.takeError());
        Recorded->Samples)
      Useless = std::move(Cause);
    addRun({.Split = SampleSplit()});
  }

  // It may have had the terminal to itself, or died of a signal passed on.
  if (Recorded->Signal == SIGINT
          ? !countCtrlC()
          : Recorded->Signal && Recorded->Signal == lastSignal())
    noteInterrupt(Recorded->Signal);
  if (!Recorded->ExitStatus) {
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
  ProcessSetup Setup{.Stdout = "", .Stderr = ""};
  if (Options.Pids.empty())
    Setup.Command = Options.Workload.Command;
  Expected<RunEnd> End =
      Runs.run(Setup, [&](const ProcessSetup &Driven, const Server *Running) {
        return recordAndFold(Driven, Running);
      });
  if (!End)
    return End.takeError();
  if (Run == 1 && Options.Pids.empty())
    FirstCpuSeconds = End->CpuSeconds;
  return End->Fault ? fail(describeTrainingFault(*End->Fault))
                    : Error::success();
}

static Error explainUseless(const Job &Ctx, Diagnostic Cause) {
  return fail(
      formatv("the workload gave no profile of '{0}': {1}", Ctx.Paths.Input,
              Cause.Message),
      "the workload must run or load this very file, and keep it busy; a "
      "second of CPU time is a good start");
}

Expected<ProfileSet> Trainer::convert() const {
  if (Counts.Sum.Totals.Samples)
    return convertCounts(Jobs, Counts, explainUseless);
  if (Useless)
    return explainUseless(Jobs.front(), *Useless);
  if (!Options.Pids.empty() || Options.Workload.isServer())
    return fail(
        "the profile is empty: the server was idle while it was recorded",
        "give it more work with " + Setting::Load +
            "; a second of its CPU time is a good start");
  return fail("the profile is empty: the workload ended before any sample "
              "was taken",
              "give it more work; a second of CPU time is a good start");
}

Expected<ProfileSet> Trainer::run() {
  Error Err = Repeats.repeat([&](uint64_t Number) {
    Run = Number;
    return trainOnce();
  });
  bool IsHardToRepeat = Repeats.wasCutShort() || !Options.Pids.empty();
  bool IsRejected = Options.NeedsWholeTraining && pendingInterrupt();
  if (Err && (!IsHardToRepeat || IsRejected || !Options.savesProfiles()))
    return Err;
  Expected<ProfileSet> Result = convert();
  if (!Result) {
    if (Repeats.wasCutShort())
      noteInterrupt(SIGINT);
    return llvm::joinErrors(std::move(Err), Result.takeError());
  }
  if (Err)
    return llvm::joinErrors(std::move(Err),
                            saveProfiles(Jobs, *Result, Runs.Hooks));
  Result->CpuSeconds = FirstCpuSeconds;
  Result->IsHardToRepeat = IsHardToRepeat;
  return Result;
}

/// To find this out from the recording would waste it.
static Error checkSameBuild(const std::vector<pid_t> &Pids,
                            const MappedFile &Wanted) {
  using llvm::sys::path::filename;
  proc::BuildIdReader Ids;
  pid_t Other = 0;
  for (pid_t Pid : proc::listTrees(Pids))
    for (const proc::Mapping &Code : proc::readCodeMappings(Pid)) {
      BuildId Id = Ids.read(Pid, Code.Map);
      if (Id == Wanted.Id)
        return Error::success();
      StringRef Name = StringRef(Code.Map.File.Name).split(" (deleted)").first;
      if (!Id.empty() &&
          (filename(Name) == filename(Wanted.Name) || Id.isTwinOf(Wanted.Id)))
        Other = Pid;
    }
  if (!Other || Wanted.Id.empty())
    return Error::success();
  return fail(
      formatv("process {0} runs another build than '{1}'", Other, Wanted.Name),
      formatv("name the file that it runs with {0}; for a program, that is "
              "/proc/{1}/exe",
              Setting::OldBinary, Other));
}

Expected<ProfileSet> train(std::span<const Job> Jobs, Harness &Runs) {
  std::vector<MappedFile> Files;
  for (const Job &Ctx : Jobs) {
    const BinaryPaths &Paths = Ctx.Paths;
    MappedFile &File =
        Files.emplace_back(MappedFile{.Id = Ctx.File->buildId()});
    if (!Paths.OldBinary.empty()) {
      Expected<LoadedBinary> Old = loadOldBinary(Ctx);
      if (!Old)
        return Old.takeError();
      File.Id = Old->file().buildId();
    }
    llvm::SmallString<128> Path;
    if (!llvm::sys::fs::real_path(
            Paths.OldBinary.empty() ? Paths.Input : Paths.OldBinary, Path))
      File.Name = Path.str();
    if (Error Err = checkSameBuild(Ctx.Options.Pids, File))
      return Err;
  }
  return Trainer(Jobs, Runs, std::move(Files)).run();
}

} // namespace zbrs
