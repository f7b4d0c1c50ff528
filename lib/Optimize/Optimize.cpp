//===- Optimize.cpp - From a binary and a workload to a faster binary -----===//

#include "zbrs/Optimize/Optimize.h"

#include "GivenProfile.h"
#include "Instrumentation.h"
#include "SavedProfile.h"
#include "Training.h"
#include "Verify.h"

#include "zbrs/Record/Record.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/SignalRelay.h"
#include "zbrs/Support/TempPath.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace zbrs {

namespace fs = llvm::sys::fs;

/// Also for files that do not exist yet.
static bool isSameFile(const std::string &Left, const std::string &Right) {
  auto Resolve = [](const std::string &Path) {
    std::error_code Code;
    auto Full = weakly_canonical(std::filesystem::absolute(Path, Code), Code);
    return Code ? Path : Full.string();
  };
  return fs::equivalent(Left, Right) || Resolve(Left) == Resolve(Right);
}

static Error checkDestination(Setting Flag, const std::string &Path,
                              llvm::ArrayRef<std::string> Inputs) {
  if (Path.empty())
    return Error::success();
  for (const std::string &Other : Inputs)
    if (!Other.empty() && isSameFile(Path, Other))
      return failUsage(formatv("{0} would overwrite '{1}'", Flag, Other),
                       formatv("give {0} another name", Flag));
  if (Path == "-" || (fs::exists(Path) && !fs::is_regular_file(Path)))
    return failUsage("'" + Path + "' is not a regular file",
                     formatv("give {0} the name of a file", Flag));
  auto Directory = std::filesystem::path(Path).parent_path() / ".";
  if (::access(Directory.c_str(), W_OK) != 0)
    return failErrno(errno, "cannot write '" + Path + "'",
                     "name a file in a directory that you can write to");
  return Error::success();
}

static Error checkPaths(const OptimizeOptions &Options) {
  if (Options.Profile == "-")
    return failUsage(Setting::Profile + " cannot be read from standard input",
                     "save it as a file, and name that");
  if (fs::exists(Options.Profile) && !fs::is_regular_file(Options.Profile))
    return failUsage("'" + Options.Profile + "' is not a regular file",
                     "give " + Setting::Profile + " the name of a file");
  std::vector<std::string> Inputs{Options.Binary, Options.Profile};
  llvm::copy_if(Options.Command, std::back_inserter(Inputs),
                [](const std::string &Word) { return fs::exists(Word); });
  if (Error Err = checkDestination(Setting::Output, Options.Output, Inputs))
    return Err;
  Inputs.push_back(Options.Output);
  return checkDestination(Setting::SavedProfile, Options.SavedProfile, Inputs);
}

static Error checkUnchanged(const std::string &Path,
                            const fs::file_status &Before) {
  fs::file_status Now;
  if (!fs::status(Path, Now) && fs::equivalent(Before, Now) &&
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

static Expected<TrainedProfile> obtainProfile(const Job &Ctx,
                                              const BoltProgram &Bolt,
                                              const InspectedBinary &Binary) {
  const OptimizeOptions &Options = Ctx.Options;
  if (!Options.Profile.empty())
    return adoptProfile(Ctx, *Binary.Program);
  std::string Reason = "counters in a copy, as asked";
  if (!Options.Instruments) {
    Error Obstacle = Options.Sampling.Source
                         ? Error::success()
                         : checkCanRecordBranches(Options.Sysroot);
    if (!Obstacle)
      return train(Ctx, *Binary.Program);
    Diagnostic Cause = takeDiagnostic(std::move(Obstacle));
    if (Cause.Kind == FailureKind::Usage)
      return fail(Cause);
    Reason = Cause.Message;
  }
  Ctx.Hooks.OnStep("source: instrument (" + Reason + ")");
  if (Options.Sampling.hasRate() || Options.Overhead)
    Ctx.Hooks.OnWarning(
        {"the instrument source counts every branch, and has no rate",
         "leave out " + Setting::Period + ", " + Setting::Frequency + " and " +
             Setting::Overhead});
  return countBranches(Ctx, Bolt, Binary);
}

static Expected<OptimizeResult> runSteps(const Job &Ctx,
                                         const InspectedBinary &Binary) {
  const OptimizeOptions &Options = Ctx.Options;
  fs::file_status Input;
  if (std::error_code Code = fs::status(Options.Binary, Input))
    return failErrno(Code.value(), "cannot read '" + Options.Binary + "'");
  Expected<BoltProgram> Bolt = findBolt(Ctx);
  if (!Bolt)
    return Bolt.takeError();
  if (Error Err = Options.Verify ? checkCanVerify(Ctx) : Error::success())
    return Err;

  Expected<TrainedProfile> Profile = obtainProfile(Ctx, *Bolt, Binary);
  if (!Profile)
    return Profile.takeError();
  if (Error Err = checkUnchanged(Options.Binary, Input))
    return Err;
  warnOfThinProfile(Ctx, *Profile);
  Expected<TrainedProfile> Completed =
      completeProfile(Ctx, *Binary.Program, *Profile);
  if (!Completed)
    return Completed.takeError();
  OptimizeResult Result;
  if (Error Err =
          rewrite(Ctx, *Bolt, Binary, *Completed).moveInto(Result.Layout))
    return Err;
  // The owner may differ, so set-id bits would grant other rights.
  if (std::error_code Code =
          fs::setPermissions(Ctx.Candidate, Input.permissions() & fs::all_all))
    return failToWrite(Code, Options.Output);

  if (Options.Verify)
    if (Error Err = verify(Ctx).moveInto(Result.Verified))
      return Err;
  if (Error Err = checkInterrupt())
    return Err;
  if (Error Err = saveProfile(Ctx, *Profile))
    return Err;
  if (std::error_code Code = fs::rename(Ctx.Candidate, Options.Output))
    return failToWrite(Code, Options.Output);
  return Result;
}

Expected<OptimizeResult> optimize(const OptimizeOptions &Options,
                                  const OptimizeHooks &Hooks) {
  RepeatedInput Input(Options.Verify || Options.Runs > 1);
  Expected<std::unique_ptr<ElfFile>> Binary = ElfFile::open(Options.Binary);
  if (!Binary)
    return Binary.takeError();
  Expected<InspectedBinary> Inspected = inspectBinary(**Binary);
  if (!Inspected)
    return Inspected.takeError();
  if (Error Err = checkPaths(Options))
    return Err;

  Expected<TempPath> Scratch = TempPath::makeDirectory("zbrs-optimize");
  if (!Scratch)
    return Scratch.takeError();
  // Beside the output, so that a rename can put it in place.
  std::string Candidate = makeTemporaryName(Options.Output);
  if (!FileDescriptor(::open(Candidate.c_str(),
                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
    return failToWrite(llvm::errnoAsErrorCode(), Options.Output);
  TempPath Unfinished(Candidate);
  return runSteps({Options, Hooks, Input, (*Binary)->image().getBuffer(),
                   Scratch->path(), Candidate},
                  *Inspected);
}

} // namespace zbrs
