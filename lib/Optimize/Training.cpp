//===- Training.cpp - Gets the profile for llvm-bolt ----------------------===//

#include "Training.h"

#include "Process.h"

#include "zbrs/Driver/Convert.h"
#include "zbrs/Driver/Record.h"
#include "zbrs/Optimize/Interrupts.h"
#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

#include <csignal>

namespace zbrs {

static Expected<TrainedProfile>
convertRecordings(const Job &Work, std::vector<std::string> Paths,
                  bool IsPlain) {
  const OptimizeOptions &Options = Work.Options;
  StringRef Saved = Options.SavedProfile;
  bool IsYaml = Saved.ends_with(".yaml") || Saved.ends_with(".yml");
  std::string Path = Work.scratchFile("profile");
  ConvertOptions How;
  How.Inputs.Paths = std::move(Paths);
  How.Inputs.Plain = IsPlain;
  How.Inputs.OnProgress = [](const ReadProgress &) { return checkInterrupt(); };
  How.Binaries = {Options.Binary};
  How.Outputs = {{IsYaml ? ProfileFormat::Yaml : ProfileFormat::Fdata, Path}};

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
  return TrainedProfile{Path, IsPlain};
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

/// Copies fdata or YAML without the BOM, CRs and blank lines that llvm-bolt
/// would trip on.
static Expected<TrainedProfile> copyProfile(const Job &Work, StringRef Text) {
  TrainedProfile Profile{Work.scratchFile("profile"), false, true};
  Error Err = writeAtomically(Profile.Path, [&](raw_ostream &OS) {
    if (Text.starts_with("header:"))
      OS << "---\n"; // By this llvm-bolt knows YAML.
    for (StringRef Line : llvm::split(Text, '\n')) {
      Line = Line.rtrim();
      Profile.IsPlain |= Line.starts_with("no_lbr") ||
                         (Line.ltrim().starts_with("profile-flags:") &&
                          Line.contains("sample"));
      if (!Line.empty())
        OS << Line << '\n';
    }
  });
  if (Err)
    return Err;
  return Profile;
}

static bool isProfileText(StringRef Text) {
  StringRef First = Text.take_front(LineReader::MaxLineSize).split('\n').first;
  return llvm::Regex("^(---|header:|boltedcollection|no_lbr|"
                     "[0-5] .+ [0-9a-f]+ [0-5] .+ [0-9]+$)")
      .match(First.rtrim());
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
  if (isProfileText(Text))
    return copyProfile(Work, Text);
  return convertRecordings(Work, {Path}, hasOnlyPlainSamples(Path));
}

Expected<TrainedProfile> obtainProfile(const Job &Work) {
  return Work.Options.Profile.empty() ? train(Work) : adoptProfile(Work);
}

} // namespace zbrs
