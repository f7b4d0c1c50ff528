//===- Optimize.cpp - From a binary and a workload to a faster binary -----===//

#include "zbrs/Optimize/Optimize.h"

#include "Attributes.h"
#include "Optimizer.h"
#include "Paths.h"
#include "Summary.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/SignalRelay.h"
#include "zbrs/Workload/Substitution.h"

#include "llvm/Support/FileSystem.h"

#include <ctime>
#include <fcntl.h>
#include <unistd.h>

namespace zbrs {

namespace fs = llvm::sys::fs;

Error Optimizer::addTarget(const BinaryPaths &Paths) {
  // Read a private copy: the workload or a build may overwrite the file.
  Expected<std::unique_ptr<ElfFile>> File = ElfFile::load(Paths.Input);
  if (!File)
    return File.takeError();
  if ((*File)->isOfKernel())
    return fail(
        "'" + Paths.Input +
            "' is the kernel's, which is optimised by compiling it again",
        "record it with " + Setting::Kernel +
            ", and make its AutoFDO and "
            "Propeller profiles with zbrs-convert; docs/kernel.md has the "
            "steps");
  BinaryJob &Added = Targets.emplace_back(
      BinaryJob{Paths, Hooks, {LoadedBinary(std::move(*File))}});
  Binaries.emplace_back(Added.file());
  if (Options.Binaries.size() > 1)
    Added.Hooks = {
        [&](const Twine &Line) { Hooks.OnStep(Paths.Input + ": " + Line); },
        [&](const Diagnostic &Warning) {
          Hooks.OnWarning({Paths.Input + ": " + Warning.Message, Warning.Note});
        }};
  if (std::error_code Code = fs::status(Paths.Input, Added.Status))
    return failErrno(Code.value(), "cannot read '" + Paths.Input + "'");
  if (Options.SavedFormat)
    if (Error Err =
            Options.SavedFormat->check(Added.file(), Options.DebugDirectories))
      return Err;
  return Options.Rewrites ? inspectBinary(Added.Input)
                          : Added.Input.Loaded.load(/*AllowStripped=*/true);
}

Error Optimizer::prepareForBolt() {
  for (BinaryJob &Each : Targets) {
    if (Error Err = Each.file().checkLayout())
      return Err;
    if (Error Err =
            Options.Rewrites ? Error::success() : inspectBinary(Each.Input))
      return Err;
    // Create the temporary file beside the output, so a rename can install it.
    Each.Unfinished = makeTemporaryName(Each.Paths.Output);
    if (!FileDescriptor(::open(Each.Unfinished.c_str(),
                               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
      return failErrno(errno, "cannot write '" + Each.Paths.Output + "'",
                       "name a file in a directory that you can write to");
    UnfinishedFiles.emplace_back(Each.Unfinished);
  }
  return findBolt(Options.Bolt, Scratch).moveInto(Bolt);
}

Error Optimizer::setUp() {
  std::clock_t Start = std::clock();
  for (const BinaryPaths &Paths : Options.Binaries)
    if (Error Err = addTarget(Paths))
      return Err;
  InspectionSeconds = double(std::clock() - Start) / CLOCKS_PER_SEC;
  if (Error Err = listInputs(Options.Profiles).moveInto(ProfileFiles))
    return Err;
  if (Error Err = listBuilds(Options.OldBinaries).moveInto(OldBinaries))
    return Err;
  std::vector<std::string> Inputs;
  for (const InputFile &File : ProfileFiles)
    if (!File.isListedBinary())
      Inputs.push_back(File.path());
  llvm::append_range(
      Inputs, llvm::map_range(OldBinaries, std::mem_fn(&NamedBuild::Path)));
  if (Error Err = preparePaths(Options, std::move(Inputs)))
    return Err;
  if (Targets.empty())
    return Error::success();
  if (Error Err = Options.Rewrites ? prepareForBolt() : Error::success())
    return Err;
  if (!Options.Verify)
    return Error::success();

  VerifiedSides Sides = describeSides();
  for (const BinaryJob &Each : Targets) {
    if (Error Err =
            Substitution::check(Runs, Each.Paths.Input, Sides.Requester))
      return Err;
    Sides.Old.push_back({Each.Paths.Input, Each.Paths.Input});
  }
  // With profiles given there is no training to waste, so skip the trial runs.
  return Options.Profiles.empty()
             ? checkVerifiable(Runs, Sides, *Options.Verify)
             : Error::success();
}

BoltOptions Optimizer::boltOptionsOf(const BinaryJob &Each) const {
  return {Bolt, Options.BoltArgs, Options.ShowsBoltLog, Scratch,
          Each.Hooks.OnStep};
}

/// Describes what to verify: the binaries that have a profile so far.
VerifiedSides Optimizer::describeSides() const {
  VerifiedSides Sides{.Sysroot = Options.Train.Sysroot,
                      .TrainingSeconds = Trained.CpuSeconds,
                      .Requester = referTo(Setting::Verify),
                      .OldAdjective = "original",
                      .NewAdjective = "optimised",
                      .Remedy = "try other flags with " + Setting::BoltArg};
  for (const BinaryJob &Each : Targets)
    if (Each.Profile) {
      Sides.Old.push_back({Each.Paths.Input, Each.Paths.Input});
      Sides.New.push_back({Each.Unfinished, Each.Paths.Input});
    }
  return Sides;
}

Error Optimizer::checkInputsUnchanged() const {
  for (const BinaryJob &Each : Targets)
    if (fs::file_status Now;
        fs::status(Each.Paths.Input, Now) ||
        !fs::equivalent(Each.Status, Now) ||
        Each.Status.getSize() != Now.getSize() ||
        Each.Status.getLastModificationTime() != Now.getLastModificationTime())
      return fail("'" + Each.Paths.Input +
                      "' changed while it was being optimised",
                  "build it first, and give a workload that only runs it");
  return Error::success();
}

/// Warns of a stale profile, or fails if it is too stale, since llvm-bolt does
/// not optimise a function whose counts do not match its code.
Error Optimizer::checkFit(const BinaryJob &Each, double StaleShare) const {
  if (StaleShare == 0)
    return Error::success();
  Diagnostic Misfit{formatv("the profile is stale: {0:P1} of its counts do not "
                            "fit the code of '{1}'",
                            StaleShare, Each.Paths.Input),
                    Options.Profiles.empty()
                        ? "record for longer, or try another " + Setting::Source
                        : adviseOnOtherBuild()};
  if (StaleShare > PlacedProfile::MaxStaleShare &&
      !Options.BoltArgs.hasStalePolicy())
    return fail(Misfit);
  Each.Hooks.OnWarning(Misfit);
  return Error::success();
}

/// Returns a warning if basic blocks should not be reordered.
static std::optional<Diagnostic>
findReasonToKeepBlocks(const FlowProfile &Profile,
                       const TrainingOptions &Train) {
  if (Profile.canGuideBlocks())
    return std::nullopt;
  if (Profile.hasIpSamples())
    return Diagnostic{"the profile has IP samples and no branches, so by "
                      "default only functions are reordered",
                      "for the full gain, record branches: leave out " +
                          Setting::Source + " and " + Setting::Profile};
  return Diagnostic{
      "with so little data, moving blocks could slow the program down, so by "
      "default only functions are reordered",
      "for the full gain, " +
          (Train.Overhead ? "raise " + Setting::Overhead + ", " : "") +
          "record a longer workload" +
          (Train.AddsRuns ? "" : ", or repeat it with " + Setting::Runs) +
          "; to insist, pass " + Setting::BoltArg +
          "=--reorder-blocks=ext-tsp " + Setting::BoltArg +
          "=--split-functions"};
}

/// Writes the optimised binary to its temporary path, and appends its coverage
/// and report to Result.
Error Optimizer::writeOutput(const BinaryJob &Each) {
  std::optional<Coverage> &Moves = Result.Layouts.emplace_back();
  std::optional<BinaryReport> &Report = Result.Reports.emplace_back();
  Result.Verdicts.push_back(Each.Profile ? Each.Profile->Quality : Verdict());
  if (!Each.Profile) {
    Each.Hooks.OnWarning(
        {"there is no profile of it, or next to none, so its output is a plain "
         "copy",
         "leave it out, or give a workload that keeps it busy"});
    return writeAtomically(Each.Unfinished, Each.file().image().getBuffer());
  }

  const FlowProfile &Profile = *Each.Profile;
  std::optional<Diagnostic> KeepsBlocks =
      findReasonToKeepBlocks(Profile, Options.Train);
  if (KeepsBlocks)
    Each.Hooks.OnWarning(*KeepsBlocks);
  Expected<Rewritten> Output =
      rewrite(Each.Input, Profile,
              /*LaysOutBlocks=*/!KeepsBlocks, boltOptionsOf(Each));
  if (!Output)
    return Output.takeError();
  if (Error Err = checkFit(Each, Output->StaleShare))
    return Err;
  if (const std::optional<Diagnostic> &Loss = Output->DebugInfoLoss)
    Each.Hooks.OnWarning(
        {"the output has no debug information: " + Loss->Message,
         Loss->Note.empty() ? "llvm-bolt does best with -gdwarf-4"
                            : Loss->Note});

  auto File =
      ElfFile::open(llvm::MemoryBufferRef(Output->Contents, Each.Paths.Output));
  if (!File)
    return File.takeError();
  Moves = measureCoverage(Each.Input.program(), **File, *Output);
  if (!KeepsBlocks)
    llvm::append_range(Advice, adviseOnCalls(Profile));
  if (LoadedBinary Loaded(std::move(*File)); !Each.Paths.Page.empty())
    if (Error Err = reportRewrite(Profile, Loaded, *Moves, Options, Each.Hooks)
                        .moveInto(Report))
      return Err;
  return writeAtomically(Each.Unfinished, Output->Contents);
}

Expected<StagedFiles> Optimizer::stageOutputs(PageRenderer RenderPage) {
  StagedFiles Outputs;
  // Stage soname links first, so that an output of the same name wins.
  for (auto [Each, Report] : llvm::zip(Targets, Result.Reports)) {
    if (Options.HasOutputDirectory)
      if (Error Err = linkSoname(Each.file(), Each.Paths.Output, Outputs))
        return Err;
    if (Report)
      if (Error Err = Outputs.write(Each.Paths.Page,
                                    [&, &Page = *Report](raw_ostream &OS) {
                                      RenderPage(Page, Result.Verified, OS);
                                      return Error::success();
                                    }))
        return Err;
  }
  for (auto [Each, File] : llvm::zip(Targets, UnfinishedFiles))
    Outputs.add(std::move(File), Each.Paths.Output);
  return Outputs;
}

Expected<OptimizeResult> Optimizer::run(PageRenderer RenderPage) {
  if (Error Err = setUp())
    return Err;
  if (Targets.empty())
    return OptimizeResult();
  Error NoProfile = Options.Profiles.empty() ? train() : readProfiles();
  // If an input changed, report that instead of the training error it caused.
  if (Error Err = checkInputsUnchanged()) {
    llvm::consumeError(std::move(NoProfile));
    return Err;
  }
  if (NoProfile)
    return NoProfile;
  if (Options.CompilerProfile.empty())
    dropIdleProfiles();

  // If training is hard to repeat, save the profile before a later step fails.
  bool SavesFirst =
      Trained.WasCutShort || !Options.Train.Pids.empty() || !Options.Rewrites;
  if (Error Err = SavesFirst ? saveProfiles() : Error::success())
    return Err;
  if (!Options.Rewrites)
    return OptimizeResult();

  for (const BinaryJob &Each : Targets) {
    if (Error Err = writeOutput(Each))
      return Targets.size() > 1 ? locate(Each.Paths.Input, std::move(Err))
                                : std::move(Err);
    if (Error Err =
            copyAttributes(Each.Paths.Input, Each.Status, Each.Unfinished,
                           Options.IsInPlace, Each.Hooks))
      return Err;
  }
  Result.NextSteps = chooseSteps(std::move(Advice));
  for (std::optional<BinaryReport> &Report : Result.Reports)
    if (Report && Report->Rewritten)
      Report->Rewritten->NextSteps = Result.NextSteps;
  if (Options.Verify)
    if (Error Err = verify(Runs, describeSides(), *Options.Verify)
                        .moveInto(Result.Verified))
      return Err;
  if (Result.Verified && !Result.Verified->passes(*Options.Verify))
    return std::move(Result);
  if (Error Err = checkInputsUnchanged())
    return Err;
  Expected<StagedFiles> Outputs = stageOutputs(RenderPage);
  if (Error Err = Outputs ? checkInterrupt() : Outputs.takeError())
    return Err;
  if (Error Err =
          SavesFirst ? Outputs->commit() : saveProfiles(std::move(*Outputs)))
    return Err;
  return std::move(Result);
}

void skipOptimised(OptimizeOptions &Options) {
  std::erase_if(Options.Binaries, [&](const BinaryPaths &Paths) {
    auto File = llvm::expectedToStdOptional(ElfFile::open(Paths.Input));
    if (!File || !(*File)->isBoltOutput())
      return false;
    Options.Skipped.push_back(Paths.Input);
    return true;
  });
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
