//===- Training.cpp - Samples the workload --------------------------------===//

#include "Training.h"

#include "Process.h"

#include "zbrs/Record/Record.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <future>
#include <unistd.h>

namespace zbrs {
namespace {

class Trainer {
public:
  Trainer(const Job &Ctx, const Binary &Program)
      : Ctx(Ctx), Options(Ctx.Options), Program(Program),
        Learnt(identify(Program.file())) {}

  Expected<TrainedProfile> run();

private:
  static MappedFile identify(const ElfFile &File);
  Expected<RecordResult> recordTo(const FileDescriptor &Pipe, uint64_t Run);
  Error trainOnce(uint64_t Run);
  Error explainUseless(Error Cause) const;

  const Job &Ctx;
  const OptimizeOptions &Options;
  const Binary &Program;
  Novelty Learnt;
  InputCounts Counts{.Split = SampleSplit()};
  /// Why a run that had samples gave no counts.
  std::optional<Diagnostic> Useless;
};

} // namespace

MappedFile Trainer::identify(const ElfFile &File) {
  llvm::SmallString<128> Path;
  return {llvm::sys::fs::real_path(File.path(), Path) ? "" : Path.str().str(),
          /*Inode=*/0, File.buildId()};
}

Expected<RecordResult> Trainer::recordTo(const FileDescriptor &Pipe,
                                         uint64_t Run) {
  RecordOptions Recording{.Wanted = Options.Sampling,
                          .Sysroot = Options.Sysroot,
                          .Overhead = Options.Overhead,
                          .Training = &Learnt,
                          .Command = Options.Command,
                          .Output = Pipe.path()};
  RecordHooks Hooks;
  Hooks.OnStart = [&](const Plan &Planned) {
    if (Run == 1) {
      Ctx.Hooks.OnStep("source: " + Planned.describe());
      llvm::for_each(Planned.Warnings, Ctx.Hooks.OnWarning);
    }
    Ctx.Hooks.OnStep(formatv("recording run {0} of {1}", Run, Options.Runs));
  };
  RecordResult Result;
  if (Error Err = Ctx.Input.supply(
          [&] { return record(Recording, Hooks).moveInto(Result); }))
    return Err;
  // The recorder leaves Ctrl-C to the workload.
  if (Result.Signal == SIGINT)
    noteInterrupt(SIGINT);
  if (Error Err =
          checkTrainingRun(Options.Command, {Result.ExitStatus, Result.Signal}))
    return Err;
  llvm::for_each(Result.Warnings, Ctx.Hooks.OnWarning);
  if (Result.Lookaheads && Result.Lookaheads->Overhead)
    Ctx.Hooks.OnStep(formatv("overhead: {0:P0} of the workload's CPU time",
                             *Result.Lookaheads->Overhead));
  return Result;
}

/// Closes \p Pipe, so that the recorder does not wait for a fold that has
/// failed.
static Expected<InputCounts> foldFrom(FileDescriptor Pipe, SampleUse Use) {
  // Signals are for the thread that waits for the workload.
  sigset_t All;
  sigfillset(&All);
  ::pthread_sigmask(SIG_SETMASK, &All, nullptr);
  InputFile Input("the recording", Pipe);
  std::vector<Diagnostic> KnownToRecorder;
  return readCounts(
      {&Input, 1},
      {.Use = Use, .SplitsHalves = true, .MaxMappings = UINT64_MAX},
      KnownToRecorder);
}

Error Trainer::trainOnce(uint64_t Run) {
  std::array<int, 2> Ends{};
  if (::pipe2(Ends.data(), O_CLOEXEC) != 0)
    return failErrno(errno, "cannot make a pipe", "raise 'ulimit -n'");
  std::future<Expected<InputCounts>> Fold = std::async(
      std::launch::async, foldFrom, FileDescriptor(Ends[0]),
      Options.Sampling.Source == SourceKind::Ip ? SampleUse::Ips
                                                : SampleUse::Branches);
  // Only once this statement has closed the pipe can the fold end.
  Expected<RecordResult> Recorded = recordTo(FileDescriptor(Ends[1]), Run);
  Expected<InputCounts> Folded = Fold.get();
  if (!Folded) {
    Diagnostic Cause = takeDiagnostic(Folded.takeError());
    if (Recorded && Recorded->Samples)
      Useless = std::move(Cause);
  } else if (Recorded) {
    Counts.Sum.add(std::move(Folded->Sum));
    Counts.Split->add(std::move(*Folded->Split));
  }
  return Recorded.takeError();
}

Error Trainer::explainUseless(Error Cause) const {

  return fail(
      formatv("the workload gave no profile of '{0}': {1}", Options.Binary,
              takeDiagnostic(std::move(Cause)).Message),
      "the workload must run or load this very file, and keep it busy; a "
      "second of CPU time is a good start");
}

Expected<TrainedProfile> Trainer::run() {
  for (uint64_t Run = 1; Run <= Options.Runs; ++Run) {
    if (Error Err = checkInterrupt())
      return Err;
    if (Error Err = trainOnce(Run))
      return Err;
  }
  if (Counts.Sum.Totals.Samples)
    return convertCounts(Ctx, Program, Counts, [&](Error Err) {
      return explainUseless(std::move(Err));
    });
  if (Useless)
    return explainUseless(fail(*Useless));
  return fail("the profile is empty: the workload ended before any sample "
              "was taken",
              "give it more work; a second of CPU time is a good start");
}

Expected<TrainedProfile> train(const Job &Ctx, const Binary &Program) {
  return Trainer(Ctx, Program).run();
}

} // namespace zbrs
