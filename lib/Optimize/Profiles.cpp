//===- Profiles.cpp - Gets and saves the profiles of a job ----------------===//

#include "Optimizer.h"

#include "zbrs/Input/SavedProfile.h"
#include "zbrs/Rewrite/Pins.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace zbrs {

LoadOptions Optimizer::loadOptionsOf(const BinaryJob &Each,
                                     const ProfileInputs &Inputs) const {
  using enum LoadOptions::OtherBuilds;
  LoadOptions Loading{
      .Search = {.OldBinaries = OldBinaries,
                 .BuildIdDirectories = Options.DebugDirectories},
      .RefusesStale = !Options.BoltArgs.hasStalePolicy()};
  // A workload that zbrs starts must run this build; ignore other builds.
  if (Options.Profiles.empty() && Options.Train.Pids.empty())
    Loading.Others = Ignored;
  else if (Inputs.FileCount > 1)
    Loading.Others = Required;
  if (Targets.size() > 1)
    Loading.Peers = Binaries;
  if (Options.Rewrites)
    Loading.FindReferenced = [&Each] {
      return findReferenced(Each.Input.program(), Each.Input.References);
    };
  return Loading;
}

/// Returns the seconds within which added runs must end. The default follows
/// the inspection's time, which like llvm-bolt's grows with the amount of code
/// and with the slowness of the machine.
double Optimizer::trainingLimit() const {
  if (Options.Train.TimeLimit)
    return std::chrono::duration<double>(*Options.Train.TimeLimit).count();
  return std::max(10.0, std::round(30 * InspectionSeconds));
}

/// Whether the samples so far are short of the verdict "enough". Of several
/// binaries, one that does little of their work does not prolong the training.
std::optional<bool> Optimizer::needsMoreData(ProfileInputs &Samples) const {
  constexpr double LeastShare = 0.05;
  double Total = 0, LargestShort = 0;
  for (const BinaryJob &Each : Targets) {
    // loadProfiles() reports the warnings and errors of the whole training.
    std::vector<Diagnostic> Warnings;
    std::optional<FlowProfile> Profile = llvm::expectedToStdOptional(
        loadProfile(Each.Input.Loaded, Samples, loadOptionsOf(Each, Samples),
                    Warnings));
    double Share = Profile ? Profile->Quality.ShareInside.value_or(0) : 0;
    Total += Share;
    if (Profile && Profile->Quality.Amount.TimesNeeded)
      LargestShort = std::max(LargestShort, Share);
  }
  return Total > 0 ? std::optional(LargestShort > LeastShare * Total)
                   : std::nullopt;
}

/// Returns a sentence on the flags that record what \p Amount lacks, if any do.
std::string Optimizer::adviseOnRuns(const Completeness &Amount) const {
  const TrainingOptions &Train = Options.Train;
  if (!Amount.TimesNeeded || !Options.Profiles.empty() ||
      (!Train.Pids.empty() && !Options.Workload.isServer()) ||
      (Train.AddsRuns && !Trained.RanOutOfTime))
    return "";
  std::string Flags = Train.AddsRuns ? "" : " " + Setting::Runs + "=auto";
  // Leave a margin, as the estimate is rough.
  if (double Needed = 1.5 * Trained.Seconds * double(*Amount.TimesNeeded);
      Needed > trainingLimit())
    Flags += formatv(" {0}={1:F0}s", Setting::TrainingLimit, std::ceil(Needed));
  return " To do so, pass" + Flags + ".";
}

/// Loads each target's profile. Some may lack samples, but not all.
Error Optimizer::loadProfiles(ProfileInputs &Inputs) {
  size_t Unsampled = 0;
  for (BinaryJob &Each : Targets) {
    std::vector<Diagnostic> Warnings;
    Error Err = loadProfile(Each.Input.Loaded, Inputs,
                            loadOptionsOf(Each, Inputs), Warnings)
                    .moveInto(Each.Profile);
    llvm::for_each(Warnings, Each.Hooks.OnWarning);
    if (Err) {
      if (!hasKind(Err, FailureKind::NotSampled) ||
          ++Unsampled == Targets.size())
        return Err;
      llvm::consumeError(std::move(Err));
      continue;
    }
    const Verdict &Quality = Each.Profile->Quality;
    if (const std::optional<CountSet> &Sum = Inputs.Sum;
        Sum && Quality.ShareInside)
      Each.Hooks.OnStep(
          formatv("profile: {0:N} {1}, of which {2:P1} are in {3}",
                  Sum->HasIpSamples                   ? Sum->Totals.Samples
                  : Sum->Split && Sum->Split->Entries ? Sum->Split->Entries
                                                      : Sum->Totals.Entries,
                  Sum->HasIpSamples ? "IP samples" : "branches",
                  *Quality.ShareInside, Each.Paths.Input));
    llvm::for_each(Quality.describeBuilds(), Each.Hooks.OnStep);
    Each.Hooks.OnStep(Quality.Amount.describe() + adviseOnRuns(Quality.Amount));
  }
  std::vector<Diagnostic> Warnings;
  Inputs.warnOfUnused(Warnings);
  llvm::for_each(Warnings, Hooks.OnWarning);
  if (Inputs.Sum)
    Advice = adviseOnOtherFiles(
        *Inputs.Sum,
        llvm::to_vector(llvm::concat<NamedBuild>(Binaries, OldBinaries)));
  return Error::success();
}

Error Optimizer::readProfiles() {
  std::vector<Diagnostic> Warnings;
  Expected<ProfileInputs> Inputs = readInputs(
      std::move(ProfileFiles),
      {.Use = SampleUse::Either,
       .Since = Options.Since,
       .OnProgress = [](const ReadProgress &) { return checkInterrupt(); }},
      Warnings);
  llvm::for_each(Warnings, Hooks.OnWarning);
  if (Inputs && Inputs->Sum && !Inputs->Sum->Origins.empty())
    Hooks.OnStep("recorded on " + Inputs->Sum->describeOrigins());
  return Inputs ? loadProfiles(*Inputs) : Inputs.takeError();
}

Error Optimizer::trainByCounting(const std::string &Reason) {
  Hooks.OnStep("source: instrument (" + Reason + ")");
  if (Error Err = Options.Rewrites ? Error::success() : prepareForBolt())
    return Err;
  std::vector<Overlay> Copies;
  Copies.reserve(Targets.size());
  for (const BinaryJob &Each : Targets)
    Copies.push_back({Each.Unfinished, Each.Paths.Input});
  auto Instrument = [&](size_t Index, const std::string &Prefix) {
    return instrument(Targets[Index].Input, Prefix,
                      boltOptionsOf(Targets[Index]));
  };
  if (Error Err = countBranches(Options.Train, Runs, Copies, Instrument)
                      .moveInto(Trained))
    return Err;
  for (auto [Each, Counts] : llvm::zip(Targets, Trained.Counted))
    if (Counts) {
      Each.Profile =
          toFlow(std::move(*Counts), Each.Input.Loaded.graphs()).Flow;
      Each.Profile->Quality.Amount = {
          Completeness::Level::Enough,
          "Counters have seen every branch of the workload, but in functions "
          "whose blocks llvm-bolt cannot lay out."};
    }
  return Error::success();
}

Error Optimizer::train() {
  Expected<std::optional<std::string>> Reason =
      findReasonToCount(Options.Train);
  if (!Reason)
    return Reason.takeError();
  if (const std::optional<std::string> &Why = *Reason)
    return trainByCounting(*Why);

  auto NeedsMore = [&](ProfileInputs &Samples) {
    return needsMoreData(Samples);
  };
  Error Err = sampleWorkload(Options.Train, Runs, Binaries, OldBinaries,
                             {NeedsMore, trainingLimit()})
                  .moveInto(Trained);
  if (!Err && (!Trained.Fault || Options.SavedFormat))
    Err = loadProfiles(Trained.Samples);
  if (hasKind(Err, FailureKind::NotSampled) ||
      hasKind(Err, FailureKind::OtherBuild))
    Err = fail(
        formatv("the workload gave no profile of '{0}': {1}",
                Targets.back().Paths.Input,
                takeDiagnostic(std::move(Err)).Message),
        "the workload must run or load this very file, and keep it busy; a "
        "second of CPU time is a good start");
  if (Err && Trained.WasCutShort)
    noteInterrupt(SIGINT);
  if (Trained.Fault)
    return llvm::joinErrors(fail(*Trained.Fault),
                            Err ? std::move(Err) : saveProfiles());
  return Err;
}

/// Rewriting makes a file larger, which is not worth it for a binary that did
/// next to none of the work of those that were recorded with it.
void Optimizer::dropIdleProfiles() {
  constexpr double LeastShare = 0.001;
  auto ShareOf = [](const BinaryJob &Each) {
    return Each.Profile ? Each.Profile->Quality.ShareInside : std::nullopt;
  };
  double Total = 0;
  for (const BinaryJob &Each : Targets)
    Total += ShareOf(Each).value_or(0);
  for (BinaryJob &Each : Targets)
    if (ShareOf(Each).value_or(Total) < LeastShare * Total)
      Each.Profile.reset();
}

/// Adds the requested profile files to \p Outputs, then commits all of its
/// files.
Error Optimizer::saveProfiles(StagedFiles Outputs) const {
  std::map<std::string, std::vector<const FlowProfile *>> ByPath;
  for (const BinaryJob &Each : Targets)
    if (Options.SavedFormat && Each.Profile)
      ByPath[Options.CompilerProfile + Each.Paths.SavedProfile].push_back(
          &*Each.Profile);

  std::vector<std::string> Steps;
  for (const auto &[Path, Profiles] : ByPath) {
    const OutputFormat &Format = *Options.SavedFormat;
    size_t Functions = Profiles.front()->listFunctions().size();
    std::vector<Diagnostic> Warnings;
    using enum OutputFormat::Encoding;
    Error Err = Format.Kind == Fdata || Format.Kind == Yaml
                    ? Outputs.write(Path,
                                    [&, &Profiles = Profiles](raw_ostream &OS) {
                                      writeSavedProfile(
                                          *Profiles.front(),
                                          /*AsYaml=*/Format.Kind == Yaml, OS);
                                      return Error::success();
                                    })
                    : Format
                          .write(Profiles, Options.DebugDirectories, Path,
                                 std::bind_front(&StagedFiles::write, &Outputs),
                                 Warnings)
                          .moveInto(Functions);
    // The file is still worth saving, as zbrs reads the fdata in its comments.
    if (Format.Kind == Yaml)
      if (Error Misfit = checkYamlReader(Bolt.Version, Warnings))
        Warnings.push_back(
            {takeDiagnostic(std::move(Misfit)).Message,
             "give '" + Path + "' only to zbrs-optimize, or save fdata"});
    llvm::for_each(Warnings, Hooks.OnWarning);
    if (Err)
      return Err;
    Steps.push_back(formatv("saved the profile of {0:N} function{1} as {2}",
                            Functions, Functions == 1 ? "" : "s",
                            llvm::join(Format.listFiles(Path), " and ")));
  }
  if (Error Err = Outputs.commit())
    return Err;
  llvm::for_each(Steps, Hooks.OnStep);
  return Error::success();
}

} // namespace zbrs
