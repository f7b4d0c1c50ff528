//===- Optimize.cpp - From a binary and a workload to a faster binary -----===//

#include "zbrs/Optimize/Optimize.h"

#include "GivenProfile.h"
#include "Instrumentation.h"
#include "Paths.h"
#include "RewriteReport.h"
#include "SavedProfile.h"
#include "Training.h"

#include "zbrs/Harness/StandIn.h"
#include "zbrs/Record/Record.h"
#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/SignalRelay.h"
#include "zbrs/Support/TempPath.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>

namespace zbrs {

namespace fs = llvm::sys::fs;

static Error checkUnchanged(const std::string &Path,
                            const fs::file_status &Before) {
  fs::file_status Now;
  if (!fs::status(Path, Now) && fs::equivalent(Before, Now) &&
      Before.getSize() == Now.getSize() &&
      Before.getLastModificationTime() == Now.getLastModificationTime())
    return Error::success();
  return fail("'" + Path + "' changed while it was being optimised",
              "build it first, and give a workload that only runs it");
}

static void warnOfThinProfile(const Job &Ctx, const TrainedProfile &Profile) {
  if (Profile.HasIpSamples)
    Ctx.Hooks.OnWarning(
        {"the profile has IP samples and no branches, so by default only "
         "functions are reordered",
         "for the full gain, record branches: leave out " + Setting::Source +
             " and " + Setting::Profile});
  if (Profile.IsWeak)
    Ctx.Hooks.OnWarning(
        {"with so little data, moving blocks could slow the program down, so "
         "by default only functions are reordered",
         "for the full gain, " +
             (Ctx.Options.Overhead ? "raise " + Setting::Overhead + ", " : "") +
             "record a longer workload, or repeat it with " + Setting::Runs +
             "; to insist, pass " + Setting::BoltArg +
             "=--reorder-blocks=ext-tsp " + Setting::BoltArg +
             "=--split-functions"});
}

static Error failToWrite(std::error_code Code, const std::string &Path) {
  return failErrno(Code.value(), "cannot write '" + Path + "'",
                   "name a file in a directory that you can write to");
}

namespace {

class Optimizer {
public:
  Optimizer(const OptimizeOptions &Options, const JobHooks &Hooks,
            const std::string &Scratch)
      : Options(Options), Hooks(Hooks), Scratch(Scratch),
        Runs(Options.Workload, Hooks, Scratch,
             Options.Verify || Options.Runs > 1) {}

  Expected<OptimizeResult> run(PageRenderer RenderPage);

private:
  Error addJob(const BinaryPaths &Paths);
  Error reserveCandidate(Job &Ctx);
  Error prepareForBolt();
  Error setUp();
  Expected<ProfileSet> obtainProfiles();
  Expected<std::optional<Coverage>>
  writeCandidate(const Job &Ctx,
                 const std::optional<TrainedProfile> &Profile) const;
  VerifiedSides describeSides() const;
  Error checkWorkload();
  Expected<Verification> verifyAll(const ProfileSet &Set);
  Error checkInputsUnchanged() const;
  Expected<StagedFiles> stageOutputs(OptimizeResult &Result,
                                     PageRenderer RenderPage);

  const OptimizeOptions &Options;
  const JobHooks &Hooks;
  const std::string &Scratch;
  Harness Runs;
  BoltProgram Bolt;
  std::optional<SourceProfile> BySource;
  std::vector<Job> Jobs;
  std::vector<fs::file_status> Statuses; ///< Of each input, as it was opened.
  std::vector<TempPath> Unfinished;
};

} // namespace

Error Optimizer::addJob(const BinaryPaths &Paths) {
  Job &Ctx = Jobs.emplace_back(Job{Options, Paths, Hooks});
  if (Options.Binaries.size() > 1)
    Ctx.Hooks = {
        [&](const Twine &Line) { Hooks.OnStep(Paths.Input + ": " + Line); },
        [&](const Diagnostic &Warning) {
          Hooks.OnWarning({Paths.Input + ": " + Warning.Message, Warning.Note});
        }};
  // The workload or a build may overwrite the file while the job runs.
  if (Error Err = ElfFile::load(Paths.Input).moveInto(Ctx.File))
    return Err;
  if (std::error_code Code = fs::status(Paths.Input, Statuses.emplace_back()))
    return failErrno(Code.value(), "cannot read '" + Paths.Input + "'");
  Ctx.Scratch = formatv("{0}/{1}", Scratch, Jobs.size() - 1);
  if (std::error_code Code = fs::create_directory(Ctx.Scratch))
    return failErrno(Code.value(), "cannot make '" + Ctx.Scratch + "'",
                     "see that TMPDIR has room");
  if (BySource) {
    Ctx.BySource = &*BySource;
    if (Error Err = BySource->check(*Ctx.File))
      return Err;
  }
  if (Options.Rewrites)
    return inspectBinary(*Ctx.File).moveInto(Ctx.Input);
  return Binary::load(*Ctx.File, /*AllowStripped=*/true)
      .moveInto(Ctx.Input.Program);
}

Error Optimizer::reserveCandidate(Job &Ctx) {
  // Beside the output, so that a rename can put it in place.
  Ctx.Candidate = makeTemporaryName(Ctx.Paths.Output);
  if (!FileDescriptor(::open(Ctx.Candidate.c_str(),
                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
    return failToWrite(llvm::errnoAsErrorCode(), Ctx.Paths.Output);
  Unfinished.emplace_back(Ctx.Candidate);
  return Error::success();
}

Error Optimizer::prepareForBolt() {
  for (Job &Ctx : Jobs) {
    if (Error Err = Ctx.File->checkLayout())
      return Err;
    if (!Options.Rewrites)
      if (Error Err = inspectBinary(*Ctx.File).moveInto(Ctx.Input))
        return Err;
    if (Error Err = reserveCandidate(Ctx))
      return Err;
  }
  return findBolt(Options.Bolt, Scratch).moveInto(Bolt);
}

Error Optimizer::setUp() {
  if (Options.ForCompiler)
    BySource.emplace(*Options.ForCompiler, Options.DebugDirectories);
  for (const BinaryPaths &Paths : Options.Binaries)
    if (Error Err = addJob(Paths))
      return Err;
  if (Error Err = preparePaths(Options))
    return Err;
  if (Error Err = Options.Rewrites ? prepareForBolt() : Error::success())
    return Err;
  return Options.Verify ? checkWorkload() : Error::success();
}

VerifiedSides Optimizer::describeSides() const {
  return {.Sysroot = Options.Sysroot,
          .Asker = referTo(Setting::Verify),
          .OldAdjective = "original",
          .NewAdjective = "optimised",
          .Remedy = "try other flags with " + Setting::BoltArg};
}

Error Optimizer::checkWorkload() {
  VerifiedSides Sides = describeSides();
  for (const Job &Ctx : Jobs) {
    if (Error Err = StandIn::check(Runs, Ctx.Paths.Input, Sides.Asker))
      return Err;
    Sides.Old.push_back({Ctx.Paths.Input, Ctx.Paths.Input});
  }
  // With a given profile, a later refusal wastes no training.
  return Options.hasProfiles() ? Error::success()
                               : checkVerifiable(Runs, Sides, *Options.Verify);
}

Expected<ProfileSet> Optimizer::obtainProfiles() {
  if (Options.hasProfiles())
    return adoptProfiles(Jobs);
  std::string Reason = "counters in a copy, as asked";
  if (!Options.Instruments) {
    Error Obstacle = Options.Sampling.Source || !Options.Pids.empty()
                         ? Error::success()
                         : checkCanRecordBranches(Options.Sysroot);
    if (!Obstacle)
      return train(Jobs, Runs);
    Diagnostic Cause = takeDiagnostic(std::move(Obstacle));
    if (Cause.Kind == FailureKind::Usage)
      return fail(Cause);
    Reason = Cause.Message;
  }
  Hooks.OnStep("source: instrument (" + Reason + ")");
  if (Options.Sampling.hasRate() || Options.Overhead)
    Hooks.OnWarning(
        {"the instrument source counts every branch, and has no rate",
         "leave out " + Setting::Period + ", " + Setting::Frequency + " and " +
             Setting::Overhead});
  if (Error Err = Options.Rewrites ? Error::success() : prepareForBolt())
    return Err;
  return countBranches(Jobs, Runs, Bolt);
}

Expected<std::optional<Coverage>>
Optimizer::writeCandidate(const Job &Ctx,
                          const std::optional<TrainedProfile> &Profile) const {
  if (!Profile) {
    Ctx.Hooks.OnWarning(
        {"there is no profile of it, so its output is a plain copy",
         Options.hasProfiles() && !fs::exists(Ctx.Paths.Profile)
             ? "its profile would be '" + Ctx.Paths.Profile + "'"
             : "leave it out, or give a workload that keeps it busy"});
    if (Error Err = writeAtomically(Ctx.Candidate, Ctx.contents()))
      return Err;
    return std::nullopt;
  }
  warnOfThinProfile(Ctx, *Profile);
  Expected<TrainedProfile> Completed = completeProfile(Ctx, *Profile);
  Expected<Coverage> Layout =
      Completed ? writeOptimised(Ctx, Bolt, *Completed) : Completed.takeError();
  if (!Layout && Jobs.size() > 1)
    return locate(Ctx.Paths.Input, Layout.takeError());
  return Layout;
}

Expected<Verification> Optimizer::verifyAll(const ProfileSet &Set) {
  VerifiedSides Sides = describeSides();
  Sides.TrainingSeconds = Set.CpuSeconds;
  for (auto [Ctx, Profile] : llvm::zip(Jobs, Set.Profiles))
    if (Profile) {
      Sides.Old.push_back({Ctx.Paths.Input, Ctx.Paths.Input});
      Sides.New.push_back({Ctx.Candidate, Ctx.Paths.Input});
    }
  return verify(Runs, Sides, *Options.Verify);
}

Error Optimizer::checkInputsUnchanged() const {
  for (auto [Ctx, Status] : llvm::zip(Jobs, Statuses))
    if (Error Err = checkUnchanged(Ctx.Paths.Input, Status))
      return Err;
  return Error::success();
}

Expected<StagedFiles> Optimizer::stageOutputs(OptimizeResult &Result,
                                              PageRenderer RenderPage) {
  StagedFiles Outputs;
  // The links come first, so that an output of the same name replaces one.
  for (size_t I = 0; I < Jobs.size(); ++I) {
    const Job &Ctx = Jobs[I];
    if (Options.HasOutputDirectory)
      if (Error Err = linkSoname(*Ctx.File, Ctx.Paths.Output, Outputs))
        return Err;
    if (std::optional<BinaryReport> &Report = Result.Reports[I])
      if (Error Err = Outputs.write(Ctx.Paths.Page, [&](raw_ostream &OS) {
            RenderPage(*Report, Result.Verified, OS);
            return Error::success();
          }))
        return Err;
  }
  for (auto [Ctx, Candidate] : llvm::zip(Jobs, Unfinished))
    Outputs.add(std::move(Candidate), Ctx.Paths.Output);
  return Outputs;
}

Expected<OptimizeResult> Optimizer::run(PageRenderer RenderPage) {
  if (Error Err = setUp())
    return Err;
  Expected<ProfileSet> Set = obtainProfiles();
  // A changed input is also the cause of any failure to train.
  if (Error Err = checkInputsUnchanged()) {
    llvm::consumeError(Set.takeError());
    return Err;
  }
  if (!Set)
    return Set.takeError();
  bool SavesFirst = Set->IsHardToRepeat || !Options.Rewrites;
  if (Error Err =
          SavesFirst ? saveProfiles(Jobs, *Set, Hooks) : Error::success())
    return Err;
  if (!Options.Rewrites)
    return OptimizeResult();

  OptimizeResult Result{.Others = Set->Others};
  for (auto [Ctx, Profile, Status] : llvm::zip(Jobs, Set->Profiles, Statuses)) {
    if (Error Err = writeCandidate(Ctx, Profile)
                        .moveInto(Result.Layouts.emplace_back()))
      return Err;
    // The owner may differ, so set-id bits would grant other rights.
    if (std::error_code Code = fs::setPermissions(
            Ctx.Candidate, Status.permissions() & fs::all_all))
      return failToWrite(Code, Ctx.Paths.Output);
    std::optional<BinaryReport> &Report = Result.Reports.emplace_back();
    if (const std::optional<Coverage> &Moves = Result.Layouts.back();
        Profile && Moves && !Ctx.Paths.Page.empty())
      if (Error Err = reportRewrite(Ctx, *Profile, *Moves).moveInto(Report))
        return Err;
  }
  if (Options.Verify)
    if (Error Err = verifyAll(*Set).moveInto(Result.Verified))
      return Err;
  if (Error Err = checkInputsUnchanged())
    return Err;
  Expected<StagedFiles> Outputs = stageOutputs(Result, RenderPage);
  if (!Outputs)
    return Outputs.takeError();
  if (Error Err = checkInterrupt())
    return Err;
  if (Error Err = SavesFirst
                      ? Outputs->commit()
                      : saveProfiles(Jobs, *Set, Hooks, std::move(*Outputs)))
    return Err;
  return Result;
}

Expected<OptimizeResult> optimize(const OptimizeOptions &Options,
                                  const JobHooks &Hooks,
                                  PageRenderer RenderPage) {
  Expected<TempPath> Scratch = TempPath::makeDirectory("zbrs-optimize");
  if (!Scratch)
    return Scratch.takeError();
  return Optimizer(Options, Hooks, Scratch->path()).run(RenderPage);
}

} // namespace zbrs
