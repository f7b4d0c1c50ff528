//===- Training.cpp - Gets the profile for llvm-bolt ----------------------===//

#include "Training.h"

#include "Process.h"
#include "SavedProfile.h"

#include "zbrs/Driver/Convert.h"
#include "zbrs/Driver/Record.h"
#include "zbrs/Driver/Report.h"
#include "zbrs/Optimize/Interrupts.h"
#include "zbrs/Profile/ProfileFile.h"
#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>

namespace zbrs {

/// One or two ticks of the soft source give as many.
constexpr uint64_t FewestCounts = 10'000;

static bool namesYaml(StringRef Path) {
  return Path.ends_with(".yaml") || Path.ends_with(".yml");
}

using NamedCounts = std::map<std::string, uint64_t>;

/// A call counts for both functions, or a leaf would seem never to run.
static NamedCounts countByName(const Profile &Source) {
  std::vector<uint64_t> Sums(Source.names().size());
  auto Add = [&](Location Place, uint64_t Count) {
    if (Place.isKnown())
      Sums[Place.Function] = llvm::SaturatingAdd(Sums[Place.Function], Count);
  };
  for (const BranchRecord &Edge : Source.branches()) {
    Add(Edge.From, Edge.Count);
    if (Edge.To.Function != Edge.From.Function)
      Add(Edge.To, Edge.Count);
  }
  for (const SampleRecord &Sample : Source.samples())
    Add(Sample.At, Sample.Count);
  NamedCounts Counts;
  for (auto [Name, Sum] : llvm::zip(Source.names(), Sums))
    Counts.emplace_hint(Counts.end(), Name, Sum);
  return Counts;
}

static NamedCounts countByName(const BlockProfile &Source) {
  NamedCounts Counts;
  for (const FunctionCounts &Function : Source.Functions) {
    uint64_t &Sum = Counts[Function.Name];
    Sum = llvm::SaturatingAdd(Sum, Function.Executions);
    for (const BlockCounts &Block : Function.Blocks) {
      Sum = llvm::SaturatingAdd(Sum, Block.Samples);
      for (const SuccessorCount &Edge : Block.Successors)
        Sum = llvm::SaturatingAdd(Sum, Edge.Count);
      for (const CallCount &Call : Block.Calls)
        Sum = llvm::SaturatingAdd(Sum, Call.Count);
    }
  }
  return Counts;
}

static Expected<NamedCounts> readCountsByName(StringRef Path) {
  Expected<AnyProfile> Read = readProfile(Path);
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
static bool isTiny(const Job &Work, uint64_t Counts) {
  if (Counts >= FewestCounts)
    return false;
  Work.Hooks.OnStep(formatv("amount of data: too little. The profile's counts "
                            "add up to {0:N}, and it takes {1:N}.",
                            Counts, FewestCounts));
  return true;
}

/// \p Paths have been converted, and gave \p Branches in the binary.
static Expected<bool> isTooLittle(const Job &Work,
                                  std::span<const std::string> Paths,
                                  uint64_t Branches) {
  // A counts file converts, but has no samples to judge by.
  auto Judged = llvm::expectedToStdOptional(
                    judgeRecordings(Work.Options.Binary, Paths,
                                    [](uint64_t) { return checkInterrupt(); }))
                    .value_or(std::nullopt);
  if (Error Err = checkInterrupt())
    return Err;
  if (!Judged)
    return isTiny(Work, Branches);
  Work.Hooks.OnStep("amount of data: " + Judged->Text);
  return Judged->IsTooLittle;
}

static Expected<TrainedProfile>
convertRecordings(const Job &Work, std::vector<std::string> Paths,
                  bool IsPlain) {
  const OptimizeOptions &Options = Work.Options;
  TrainedProfile Trained{Work.scratchFile("profile"), IsPlain};
  ConvertOptions How;
  How.Inputs.Paths = std::move(Paths);
  How.Inputs.Plain = IsPlain;
  How.Inputs.OnProgress = [](const ReadProgress &) { return checkInterrupt(); };
  How.Binaries = {Options.Binary};
  // YAML fits only one version of llvm-bolt, so that is always fed fdata.
  How.Outputs = {{ProfileFormat::Fdata, Trained.Path}};
  if (namesYaml(Options.SavedProfile)) {
    Trained.YamlPath = Work.scratchFile("profile.yaml");
    How.Outputs.push_back({ProfileFormat::Yaml, Trained.YamlPath});
  }

  std::vector<Diagnostic> Warnings;
  Expected<ConvertSummary> Summary = convert(How, Warnings);
  llvm::for_each(Warnings, Work.Hooks.OnWarning);
  if (!Summary)
    return Summary.takeError();
  const BinarySummary &Binary = Summary->Binaries.front();
  Work.Hooks.OnStep(
      formatv("profile: {0:N} {1}, of which {2:P1} are in {3}",
              Summary->Totals.Entries, IsPlain ? "plain samples" : "branches",
              double(Binary.EntriesInside) /
                  double(std::max<uint64_t>(Summary->Totals.Entries, 1)),
              Binary.Path));
  if (Error Err = readCountsByName(Trained.Path).moveInto(Trained.CountsByName))
    return Err;
  if (!IsPlain)
    if (Error Err = isTooLittle(Work, How.Inputs.Paths, Binary.EntriesInside)
                        .moveInto(Trained.IsWeak))
      return Err;
  return Trained;
}

static Expected<RecordResult> recordOnce(const Job &Work, uint64_t Run,
                                         const std::string &Path) {
  const OptimizeOptions &Options = Work.Options;
  RecordOptions How;
  if (!Options.Source.empty())
    How.Wanted.Source = Options.Source;
  How.Sysroot = Options.Sysroot;
  How.Command = Options.Command;
  How.Output = Path;
  RecordHooks Hooks;
  Hooks.OnStart = [&](const Plan &Planned) {
    if (Run == 1) {
      Work.Hooks.OnStep("source: " + Planned.Source + " (" + Planned.Reason +
                        ")");
      llvm::for_each(Planned.Warnings, Work.Hooks.OnWarning);
    }
    Work.Hooks.OnStep(formatv("recording run {0} of {1}", Run, Options.Runs));
  };
  RecordResult Result;
  if (Error Err = checkInterrupt())
    return Err;
  if (Error Err = Work.Input.supply(
          [&] { return record(How, Hooks).moveInto(Result); }))
    return Err;
  // The recorder leaves Ctrl-C to the workload.
  if (Result.Signal == SIGINT)
    noteInterrupt(SIGINT);
  if (ProcessEnd End{Result.ExitStatus, Result.Signal}; End.failed())
    return fail(formatv("the workload '{0}' {1}", Options.Command.front(),
                        End.describe()),
                "a failed run would train the wrong code; give a command that "
                "exits with status 0");
  llvm::for_each(Result.Warnings, Work.Hooks.OnWarning);
  return Result;
}

static Expected<TrainedProfile> train(const Job &Work) {
  std::vector<std::string> Paths;
  bool IsPlain = false;
  for (uint64_t Run = 1; Run <= Work.Options.Runs; ++Run) {
    std::string Path = Work.scratchFile("run-" + Twine(Run) + ".data");
    Expected<RecordResult> Result = recordOnce(Work, Run, Path);
    if (!Result)
      return Result.takeError();
    IsPlain = Result->Source == "ip";
    if (Result->Samples)
      Paths.push_back(Path);
  }
  if (Paths.empty())
    return fail("the profile is empty: the workload ended before any sample "
                "was taken",
                "give it more work; a second of CPU time is a good start");
  Expected<TrainedProfile> Profile = convertRecordings(Work, Paths, IsPlain);
  if (Profile)
    return Profile;
  // The converter's remedies name its own flags, and files that are soon gone.
  Diagnostic Cause = takeDiagnostic(Profile.takeError());
  StringRef Detail = Cause.Message;
  if (Detail.consume_front(Paths.front()))
    Detail = Detail.split(": ").second;
  return fail(
      formatv("the workload gave no profile of '{0}': {1}", Work.Options.Binary,
              Detail),
      "the workload must run or load this very file, and keep it busy; a "
      "second of CPU time is a good start");
}

static bool hasOnlyPlainSamples(const std::string &Path) {
  auto CanRead = [&](bool Plain) {
    InputOptions Trial;
    Trial.Paths = {Path};
    Trial.Plain = Plain;
    Trial.MaxSamples = 10'000;
    std::vector<Diagnostic> Unused;
    return !llvm::errorToBool(readInputs(Trial, Unused).takeError());
  };
  return !CanRead(false) && CanRead(true);
}

static Error checkSavedName(const OptimizeOptions &Options, bool IsYaml) {
  if (Options.SavedProfile.empty() || namesYaml(Options.SavedProfile) == IsYaml)
    return Error::success();
  return failUsage(
      formatv("'{0}' is {1}, and cannot be saved as the {2} that '{3}' names",
              Options.Profile, IsYaml ? "YAML" : "fdata",
              IsYaml ? "fdata" : "YAML", Options.SavedProfile),
      formatv("give --save-profile a name that ends in {0}, or give --profile "
              "the recording",
              IsYaml ? ".yaml" : ".fdata"));
}

/// Checks fdata or YAML, and copies it without the BOM, CRs, comments and blank
/// lines that llvm-bolt would trip on.
static Expected<TrainedProfile> copyProfile(const Job &Work, StringRef Text) {
  TrainedProfile Copy{Work.scratchFile("profile"), false, true};
  if (Error Err =
          readCountsByName(Work.Options.Profile).moveInto(Copy.CountsByName))
    return Err;
  bool IsYaml = identifyProfile(Text) == ProfileSyntax::Yaml;
  if (Error Err = checkSavedName(Work.Options, IsYaml))
    return Err;
  std::optional<std::string> Fdata = extractFdata(Text, Work.BinaryContents);
  if (Fdata)
    Copy.YamlPath = Work.scratchFile("profile.yaml");
  Error Err =
      writeAtomically(Fdata ? Copy.YamlPath : Copy.Path, [&](raw_ostream &OS) {
        if (IsYaml)
          OS << "---\n"; // By this llvm-bolt knows YAML.
        for (StringRef Line : llvm::split(Text, '\n')) {
          Line = Line.rtrim();
          Copy.IsPlain |= Line.starts_with("no_lbr") ||
                          (Line.ltrim().starts_with("profile-flags:") &&
                           Line.contains("sample"));
          if (!Line.empty() && Line != "---" && !Line.starts_with("#"))
            OS << Line << '\n';
        }
      });
  if (Err)
    return Err;
  if (Fdata) {
    Text = *Fdata;
    if (Error Err = writeAtomically(Copy.Path, [&](auto &OS) { OS << Text; }))
      return Err;
    if (Error Err = readCountsByName(Copy.Path).moveInto(Copy.CountsByName))
      return Err;
  }
  uint64_t Sum = sumOf(Copy.CountsByName);
  std::optional<bool> Saved = readVerdict(Text, Sum);
  if (Saved.value_or(false))
    Work.Hooks.OnStep("amount of data: too little, as when it was saved.");
  Copy.IsWeak = !Copy.IsPlain && (Saved ? *Saved : isTiny(Work, Sum));
  return Copy;
}

static Expected<TrainedProfile> adoptProfile(const Job &Work) {
  const std::string &Path = Work.Options.Profile;
  auto File = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!File)
    return failErrno(File.getError().value(), "cannot read '" + Path + "'",
                     "give --profile fdata, YAML or a recording");
  StringRef Text = (*File)->getBuffer();
  Text.consume_front("\xef\xbb\xbf");
  Text = Text.ltrim();
  if (Text.empty())
    return fail("the profile '" + Path + "' is empty",
                "leave out --profile, and give a workload to record");
  if (identifyProfile(Text.take_front(LineReader::MaxLineSize)))
    return copyProfile(Work, Text);
  Expected<TrainedProfile> Converted =
      convertRecordings(Work, {Path}, hasOnlyPlainSamples(Path));
  if (Converted)
    return Converted;
  // The converter's advice on a file of no known kind leaves out profiles.
  Diagnostic Cause = takeDiagnostic(Converted.takeError());
  if (StringRef(Cause.Note).starts_with("-p takes what"))
    return fail("'" + Path + "' is neither a profile nor a recording",
                "--profile takes fdata, YAML, perf.data, or the text of 'perf "
                "script'");
  return fail(Cause.Message, Cause.Note);
}

Expected<TrainedProfile> obtainProfile(const Job &Work) {
  return Work.Options.Profile.empty() ? train(Work) : adoptProfile(Work);
}

static Expected<std::string> readBack(StringRef Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  if (!File)
    return failErrno(File.getError().value(), "cannot read the profile back");
  return (*File)->getBuffer().str();
}

Error saveProfile(const Job &Work, const TrainedProfile &Profile) {
  const std::string &Path = Work.Options.SavedProfile;
  if (Path.empty())
    return Error::success();
  std::string Text;
  if (Error Err = readBack(Profile.Path).moveInto(Text))
    return Err;
  uint64_t Sum = sumOf(Profile.CountsByName);
  if (!Profile.IsPlain &&
      Profile.IsWeak != readVerdict(Text, Sum).value_or(Sum < FewestCounts))
    Text = addVerdict(Text, Sum, Profile.IsWeak);
  if (!Profile.YamlPath.empty()) {
    Expected<std::string> Yaml = readBack(Profile.YamlPath);
    if (!Yaml)
      return Yaml.takeError();
    Text = *Yaml + embedFdata(Text, *Yaml, Work.BinaryContents);
  }
  if (Error Err = writeAtomically(Path, [&](raw_ostream &OS) { OS << Text; }))
    return Err;
  Work.Hooks.OnStep("saved the profile as " + Path);
  return Error::success();
}

} // namespace zbrs
