//===- Training.cpp - Gets the profile for llvm-bolt ----------------------===//

#include "Training.h"

#include "Process.h"
#include "SavedProfile.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Formats/Bolt/FdataWriter.h"
#include "zbrs/Formats/OutputFormat.h"
#include "zbrs/Input/BinaryProfile.h"
#include "zbrs/Record/Record.h"
#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>

namespace zbrs {

/// A profile whose counts add up to less is taken for too little data.
constexpr uint64_t FewestCounts = 10'000;

static bool namesYaml(StringRef Path) {
  return Path.ends_with(".yaml") || Path.ends_with(".yml");
}

using NamedCounts = std::map<std::string, uint64_t>;

/// A call counts for both functions, or a leaf would seem never to run.
static NamedCounts countByName(const FdataProfile &Source) {
  std::vector<uint64_t> Sums(Source.names().size());
  auto Add = [&](FdataLocation Place, uint64_t Count) {
    if (Place.isKnown())
      Sums[Place.Name] = llvm::SaturatingAdd(Sums[Place.Name], Count);
  };
  for (const BranchRecord &Edge : Source.branches()) {
    Add(Edge.From, Edge.Count);
    if (Edge.To.Name != Edge.From.Name)
      Add(Edge.To, Edge.Count);
  }
  for (const SampleRecord &Sample : Source.samples())
    Add(Sample.At, Sample.Count);
  NamedCounts Counts;
  for (auto [Name, Sum] : llvm::zip(Source.names(), Sums))
    Counts.emplace_hint(Counts.end(), Name, Sum);
  return Counts;
}

static NamedCounts countByName(const YamlProfile &Source) {
  NamedCounts Counts;
  for (const YamlFunction &Function : Source.Functions) {
    uint64_t &Sum = Counts[Function.Name];
    Sum = llvm::SaturatingAdd(Sum, Function.Executions);
    for (const YamlBlock &Block : Function.Blocks) {
      Sum = llvm::SaturatingAdd(Sum, Block.Samples);
      for (const YamlSuccessor &Edge : Block.Successors)
        Sum = llvm::SaturatingAdd(Sum, Edge.Count);
      for (const YamlCall &Call : Block.Calls)
        Sum = llvm::SaturatingAdd(Sum, Call.Count);
    }
  }
  return Counts;
}

static Expected<NamedCounts> readCountsByName(const std::string &Path) {
  Expected<AnyProfile> Read = InputFile(Path).readProfile();
  if (!Read)
    return Read.takeError();
  return std::visit([](const auto &Each) { return countByName(Each); }, *Read);
}

static uint64_t sumOf(const NamedCounts &Counts) {
  uint64_t Sum = 0;
  for (const auto &[Name, Count] : Counts)
    Sum = llvm::SaturatingAdd(Sum, Count);
  return Sum;
}

/// Sums cannot show how much is chance, so only a tiny profile is held weak.
static bool isTiny(const Job &Ctx, uint64_t Counts) {
  if (Counts >= FewestCounts)
    return false;
  Ctx.Hooks.OnStep(formatv("amount of data: too little. The profile's counts "
                           "add up to {0:N}, and it takes {1:N}.",
                           Counts, FewestCounts));
  return true;
}

static Expected<InputCounts> readRecordings(const Job &Ctx,
                                            std::span<const InputFile> Files,
                                            SampleUse Use) {
  std::vector<Diagnostic> Warnings;
  Expected<InputCounts> Counts = readCounts(
      Files,
      {.Use = Use,
       .SplitsHalves = true,
       .OnProgress = [](const ReadProgress &) { return checkInterrupt(); }},
      Warnings);
  llvm::for_each(Warnings, Ctx.Hooks.OnWarning);
  return Counts;
}

static bool isTooLittle(const Job &Ctx, const BinaryProfile &Profile,
                        const InputCounts &Counts) {
  Completeness Verdict = assessCompleteness(Profile, Counts, {});
  if (Verdict.Data == Completeness::Amount::Unknown)
    return isTiny(Ctx, Profile.EntriesInside);
  Ctx.Hooks.OnStep(formatv("amount of data: {0}. {1}", nameOf(Verdict.Data),
                           Verdict.Explanation));
  return Verdict.Data == Completeness::Amount::TooLittle;
}

/// \p Explain words the error for counts that give no profile of \p Program.
static Expected<TrainedProfile>
convertCounts(const Job &Ctx, const Binary &Program, const InputCounts &Counts,
              llvm::function_ref<Error(Error)> Explain) {
  GraphSet Graphs(Program);
  std::vector<Diagnostic> Warnings;
  Expected<BinaryProfile> Profile = profileBinary(Graphs, Counts, {}, Warnings);
  llvm::for_each(Warnings, Ctx.Hooks.OnWarning);
  if (!Profile)
    return Explain(Profile.takeError());

  // YAML fits only one version of llvm-bolt, so that is always fed fdata.
  TrainedProfile Trained{Ctx.scratchFile("profile"), Counts.Sum.HasIpSamples};
  FdataProfile Fdata = toFdata(Profile->Flow);
  Trained.CountsByName = countByName(Fdata);
  if (Error Err = writeAtomically(Trained.Path, [&](raw_ostream &OS) {
        writeFdata(Fdata, OS);
        return Error::success();
      }))
    return Err;
  if (namesYaml(Ctx.Options.SavedProfile)) {
    Trained.YamlPath = Ctx.scratchFile("profile.yaml");
    if (Error Err =
            findOutputFormat("yaml")->save(Profile->Flow, Trained.YamlPath))
      return Err;
  }

  uint64_t Entries = Counts.Sum.Totals.Entries;
  Ctx.Hooks.OnStep(formatv(
      "profile: {0:N} {1}, of which {2:P1} are in {3}", Entries,
      Trained.HasIpSamples ? "IP samples" : "branches",
      double(Profile->EntriesInside) / double(std::max<uint64_t>(Entries, 1)),
      Ctx.Options.Binary));
  Trained.IsWeak = !Trained.HasIpSamples && isTooLittle(Ctx, *Profile, Counts);
  return Trained;
}

static Expected<RecordResult> recordOnce(const Job &Ctx, uint64_t Run,
                                         const std::string &Path) {
  const OptimizeOptions &Options = Ctx.Options;
  RecordOptions Recording;
  Recording.Wanted.Source = Options.Source;
  Recording.Sysroot = Options.Sysroot;
  Recording.Command = Options.Command;
  Recording.Output = Path;
  RecordHooks Hooks;
  Hooks.OnStart = [&](const Plan &Planned) {
    if (Run == 1) {
      Ctx.Hooks.OnStep("source: " + Planned.describe());
      llvm::for_each(Planned.Warnings, Ctx.Hooks.OnWarning);
    }
    Ctx.Hooks.OnStep(formatv("recording run {0} of {1}", Run, Options.Runs));
  };
  RecordResult Result;
  if (Error Err = checkInterrupt())
    return Err;
  if (Error Err = Ctx.Input.supply(
          [&] { return record(Recording, Hooks).moveInto(Result); }))
    return Err;
  // The recorder leaves Ctrl-C to the workload.
  if (Result.Signal == SIGINT)
    noteInterrupt(SIGINT);
  if (ProcessEnd End{Result.ExitStatus, Result.Signal}; End.failed())
    return fail(formatv("the workload '{0}' {1}", Options.Command.front(),
                        End.describe()),
                "a failed run would train the wrong code; give a command that "
                "exits with status 0");
  llvm::for_each(Result.Warnings, Ctx.Hooks.OnWarning);
  return Result;
}

static Expected<TrainedProfile> train(const Job &Ctx, const Binary &Program) {
  std::vector<InputFile> Files;
  SampleUse Use = SampleUse::Branches;
  for (uint64_t Run = 1; Run <= Ctx.Options.Runs; ++Run) {
    std::string Path = Ctx.scratchFile("run-" + Twine(Run) + ".data");
    Expected<RecordResult> Result = recordOnce(Ctx, Run, Path);
    if (!Result)
      return Result.takeError();
    if (traitsOf(Result->Source).Yields == SourceTraits::Sample::Ip)
      Use = SampleUse::Ips;
    if (Result->Samples)
      Files.emplace_back(Path);
  }
  if (Files.empty())
    return fail("the profile is empty: the workload ended before any sample "
                "was taken",
                "give it more work; a second of CPU time is a good start");
  auto Explain = [&](Error Err) {
    return fail(
        formatv("the workload gave no profile of '{0}': {1}",
                Ctx.Options.Binary, takeDiagnostic(std::move(Err)).Message),
        "the workload must run or load this very file, and keep it busy; a "
        "second of CPU time is a good start");
  };
  Expected<InputCounts> Counts = readRecordings(Ctx, Files, Use);
  if (!Counts)
    return Explain(Counts.takeError());
  return convertCounts(Ctx, Program, *Counts, Explain);
}

static Error checkSavedName(const OptimizeOptions &Options, bool IsYaml) {
  if (Options.SavedProfile.empty() || namesYaml(Options.SavedProfile) == IsYaml)
    return Error::success();
  return failUsage(
      formatv("'{0}' is {1}, and cannot be saved as the {2} that '{3}' names",
              Options.Profile, IsYaml ? "YAML" : "fdata",
              IsYaml ? "fdata" : "YAML", Options.SavedProfile),
      formatv("give {1} a name that ends in {0}, or give {2} the recording",
              IsYaml ? ".yaml" : ".fdata", Setting::SavedProfile,
              Setting::Profile));
}

/// Checks fdata or YAML, and copies it without the BOM, CRs, comments and blank
/// lines that llvm-bolt would trip on.
static Expected<TrainedProfile> copyProfile(const Job &Ctx, StringRef Text) {
  TrainedProfile Copy{Ctx.scratchFile("profile"), false, true};
  if (Error Err =
          readCountsByName(Ctx.Options.Profile).moveInto(Copy.CountsByName))
    return Err;
  bool IsYaml = identifyInput(Text) == InputKind::Yaml;
  if (Error Err = checkSavedName(Ctx.Options, IsYaml))
    return Err;
  std::optional<std::string> Fdata = extractFdata(Text, Ctx.BinaryContents);
  if (Fdata)
    Copy.YamlPath = Ctx.scratchFile("profile.yaml");
  Error Err =
      writeAtomically(Fdata ? Copy.YamlPath : Copy.Path, [&](raw_ostream &OS) {
        if (IsYaml)
          OS << "---\n"; // By this llvm-bolt knows YAML.
        for (StringRef Line : llvm::split(Text, '\n')) {
          Line = Line.rtrim();
          Copy.HasIpSamples |= Line.starts_with("no_lbr") ||
                               (Line.ltrim().starts_with("profile-flags:") &&
                                Line.contains("sample"));
          if (!Line.empty() && Line != "---" && !Line.starts_with("#"))
            OS << Line << '\n';
        }
        return Error::success();
      });
  if (Err)
    return Err;
  if (Fdata) {
    Text = *Fdata;
    if (Error Err = writeAtomically(Copy.Path, Text))
      return Err;
    if (Error Err = readCountsByName(Copy.Path).moveInto(Copy.CountsByName))
      return Err;
  }
  uint64_t Sum = sumOf(Copy.CountsByName);
  std::optional<bool> Saved = readVerdict(Text, Sum);
  if (Saved.value_or(false))
    Ctx.Hooks.OnStep("amount of data: too little, as when it was saved.");
  Copy.IsWeak = !Copy.HasIpSamples && (Saved ? *Saved : isTiny(Ctx, Sum));
  return Copy;
}

static Expected<TrainedProfile> adoptProfile(const Job &Ctx,
                                             const Binary &Program) {
  const std::string &Path = Ctx.Options.Profile;
  auto File = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!File)
    return failErrno(File.getError().value(), "cannot read '" + Path + "'",
                     "give " + Setting::Profile +
                         " fdata, YAML or a recording");
  StringRef Text = (*File)->getBuffer();
  Text.consume_front("\xef\xbb\xbf");
  Text = Text.ltrim();
  if (Text.empty())
    return fail("the profile '" + Path + "' is empty",
                "leave out " + Setting::Profile +
                    ", and give a workload to record");
  InputFile Input(Path);
  if (isTextProfile(Input.kind()))
    return copyProfile(Ctx, Text);

  Expected<InputCounts> Counts =
      readRecordings(Ctx, {&Input, 1}, SampleUse::Either);
  if (Counts)
    return convertCounts(Ctx, Program, *Counts, [&](Error Err) {
      return locate(Path, std::move(Err));
    });
  Diagnostic Cause = takeDiagnostic(Counts.takeError());
  if (Cause.Kind == FailureKind::UnknownFormat)
    return fail(
        "'" + Path + "' is neither a profile nor a recording",
        Setting::Profile +
            " takes fdata, YAML, perf.data, or the text of 'perf script'");
  return fail(Cause);
}

Expected<TrainedProfile> obtainProfile(const Job &Ctx, const Binary &Program) {
  return Ctx.Options.Profile.empty() ? train(Ctx, Program)
                                     : adoptProfile(Ctx, Program);
}

static Expected<std::string> readBack(StringRef Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  if (!File)
    return failErrno(File.getError().value(), "cannot read the profile back");
  return (*File)->getBuffer().str();
}

Error saveProfile(const Job &Ctx, const TrainedProfile &Profile) {
  const std::string &Path = Ctx.Options.SavedProfile;
  if (Path.empty())
    return Error::success();
  std::string Text;
  if (Error Err = readBack(Profile.Path).moveInto(Text))
    return Err;
  uint64_t Sum = sumOf(Profile.CountsByName);
  if (!Profile.HasIpSamples &&
      Profile.IsWeak != readVerdict(Text, Sum).value_or(Sum < FewestCounts))
    Text = addVerdict(Text, Sum, Profile.IsWeak);
  if (!Profile.YamlPath.empty()) {
    Expected<std::string> Yaml = readBack(Profile.YamlPath);
    if (!Yaml)
      return Yaml.takeError();
    Text = *Yaml + embedFdata(Text, *Yaml, Ctx.BinaryContents);
  }
  if (Error Err = writeAtomically(Path, Text))
    return Err;
  Ctx.Hooks.OnStep("saved the profile as " + Path);
  return Error::success();
}

} // namespace zbrs
