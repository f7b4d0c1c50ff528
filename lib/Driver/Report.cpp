//===- Report.cpp - From a recording to a report --------------------------===//

#include "zbrs/Driver/Report.h"

#include "ReportInput.h"

#include "zbrs/Report/HotCode.h"
#include "zbrs/Report/Render.h"
#include "zbrs/Report/RenderHtml.h"
#include "zbrs/Report/SourceNames.h"
#include "zbrs/Report/Stacks.h"
#include "zbrs/Support/AtomicOutput.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {

static void renderAs(ReportFormat Format, const auto &Report, raw_ostream &OS) {
  if (Format == ReportFormat::Json)
    renderJson(Report, OS);
  else
    renderText(Report, OS);
}

static Expected<RecordingInfo> reportStacks(const ReportOptions &Options,
                                            raw_ostream &OS) {
  Expected<std::unique_ptr<Reader>> Input =
      Reader::open(Options.Input, {.Salvage = Options.Salvage});
  if (!Input)
    return Input.takeError();
  if (Error Err = printStacks(**Input, Options.Salvage, OS))
    return Err;
  return std::move((*Input)->Info);
}

static Expected<RecordingInfo> reportOverview(const ReportOptions &Options,
                                              raw_ostream &OS) {
  Expected<FoldedRecording> Recording =
      foldRecording(Options.Input,
                    {.Read = {.Salvage = Options.Salvage}, .WithPlaces = true});
  if (!Recording)
    return Recording.takeError();
  renderAs(Options.Format, makeOverview(*Recording), OS);
  return std::move(Recording->Info);
}

static Error reportRecording(const ReportOptions &Options,
                             std::vector<Diagnostic> &Warnings) {
  if (Options.Input != "-" && llvm::sys::fs::is_regular_file(Options.Input))
    if (auto File =
            llvm::expectedToStdOptional(ReportFile::open(Options.Input));
        File && File->syntax())
      return failUsage("'" + Options.Input + "' is a profile, not a recording",
                       "name its binary too: zbrs-report BINARY -p PROFILE");
  std::optional<Diagnostic> Problem;
  Error Written = writeAtomically("-", [&](raw_ostream &OS) {
    Expected<RecordingInfo> Info = Options.Format == ReportFormat::Stacks
                                       ? reportStacks(Options, OS)
                                       : reportOverview(Options, OS);
    if (!Info)
      Problem = takeDiagnostic(locate(Options.Input, Info.takeError()));
    else
      for (const auto &[Message, Note] : Info->Warnings)
        Warnings.push_back({Options.Input + ": " + Message, Note});
  });
  return llvm::joinErrors(Problem ? fail(Problem->Message, Problem->Note)
                                  : Error::success(),
                          std::move(Written));
}

static Expected<std::unique_ptr<ReportSubject>>
loadReportSubject(const ReportOptions &Options) {
  return ReportSubject::load(Options.Binary,
                             {.Inputs = {.Salvage = Options.Salvage},
                              .Match = Options.Match,
                              .AllowStripped = Options.AllowStripped});
}

static Expected<BinaryReport>
makeBinaryReport(const ReportOptions &Options,
                 std::vector<Diagnostic> &Warnings) {
  std::unique_ptr<ReportSubject> Target;
  if (Error Err = loadReportSubject(Options).moveInto(Target))
    return Err;
  Expected<ReportFile> File = ReportFile::open(Options.Input);
  Expected<ReportInput> Input =
      File ? Target->read(*File, /*JudgesAmount=*/true, Warnings)
           : File.takeError();
  if (!Input)
    return Input.takeError();

  BinaryReport Report{.BinaryPath = Options.Binary,
                      .InputPath = Options.Input,
                      .Judgement = std::move(Input->Judgement),
                      .HasMispredicts = Input->HasMispredicts};
  addHotCode(Input->Placed, Target->graphs(), Options.Top, Report);
  if (Target->graphs().program().isOptimised())
    Warnings.push_back(
        {"llvm-bolt wrote '" + Options.Binary +
             "', so only functions are listed",
         "for branches, convert the recording, and report on the profile with "
         "the original"});
  if (Error Err = addSourcePlaces(Report, Options.DebugDirectories))
    Warnings.push_back(takeDiagnostic(locate(
        "no source lines for '" + Options.Binary + "'", std::move(Err))));
  return Report;
}

/// With a \p Target, every kind of input comes out in the same terms.
static Expected<Profile> readToCompare(const ReportFile &File,
                                       ReportSubject *Target,
                                       std::vector<Diagnostic> &Warnings) {
  if (Target) {
    Expected<ReportInput> Input =
        Target->read(File, /*JudgesAmount=*/false, Warnings);
    if (!Input)
      return Input.takeError();
    if (uint64_t Count = Input->Placed.Unfitting)
      Warnings.push_back({formatv("{0}: counts that do not fit the code, and "
                                  "are left out: {1:N}",
                                  File.name(), Count)});
    // YAML lacks the jumps from the PLT into other files.
    llvm::erase_if(Input->Placed.Branches,
                   [](const BranchRecord &Edge) { return !Edge.To.isKnown(); });
    return nameProfile(std::move(Input->Placed), Target->graphs().program());
  }
  Expected<AnyProfile> Any = File.readAsProfile();
  if (!Any)
    return Any.takeError();
  if (const auto *Blocks = std::get_if<BlockProfile>(&*Any))
    return flattenByIndex(*Blocks);
  return std::get<Profile>(std::move(*Any));
}

static Expected<ProfileDiff> makeDiff(const ReportOptions &Options,
                                      const std::string &SecondPath,
                                      std::vector<Diagnostic> &Warnings) {
  std::unique_ptr<ReportSubject> Target;
  if (!Options.Binary.empty())
    if (Error Err = loadReportSubject(Options).moveInto(Target))
      return Err;
  std::vector<Profile> Sides;
  std::optional<ProfileSyntax> Syntax;
  for (const std::string &Path : {Options.Input, SecondPath}) {
    Expected<ReportFile> File = ReportFile::open(Path);
    if (!File)
      return File.takeError();
    if (!Target && (Path == "-" || llvm::sys::fs::exists(Path)) &&
        (!File->syntax() || (Syntax && Syntax != File->syntax())))
      return failUsage("only two profiles of one format can be compared "
                       "without their binary",
                       "name it first: zbrs-report BINARY --diff A B");
    Syntax = File->syntax();
    if (Error Err = readToCompare(*File, Target.get(), Warnings)
                        .moveInto(Sides.emplace_back()))
      return Err;
    if (Sides.back().empty())
      return fail(Path + ": the profile has no counts");
  }
  if (Sides[0].isPlain() != Sides[1].isPlain())
    return fail("plain samples cannot be compared with branches",
                "convert both recordings with -ba, or neither");
  if (!Target && Sides[0].isTranslated() != Sides[1].isTranslated())
    return failUsage("one profile was recorded from llvm-bolt's output, and "
                     "names its edges in another way",
                     "name the original: zbrs-report BINARY --diff A B");
  ProfileDiff Diff = compareProfiles(Sides[0], Sides[1], Options.Top);
  Diff.FirstPath = Options.Input;
  Diff.SecondPath = SecondPath;
  return Diff;
}

template <typename Model>
static Error printReport(Expected<Model> Report, ReportFormat Format) {
  if (!Report)
    return Report.takeError();
  return writeAtomically(
      "-", [&](raw_ostream &OS) { renderAs(Format, *Report, OS); });
}

static Error writePage(const ReportOptions &Options,
                       std::vector<Diagnostic> &Warnings) {
  for (const std::string &Input : {Options.Binary, Options.Input})
    if (llvm::sys::fs::equivalent(Input, Options.HtmlPath))
      return failUsage("the page would overwrite '" + Input + "'",
                       "give --html another name, such as report.html");
  Expected<BinaryReport> Report = makeBinaryReport(Options, Warnings);
  if (!Report)
    return Report.takeError();
  return writeAtomically(Options.HtmlPath,
                         [&](raw_ostream &OS) { renderHtml(*Report, OS); });
}

Error report(const ReportOptions &Options, std::vector<Diagnostic> &Warnings) {
  if (Options.SecondInput)
    return printReport(makeDiff(Options, *Options.SecondInput, Warnings),
                       Options.Format);
  if (Options.Binary.empty())
    return reportRecording(Options, Warnings);
  if (!Options.HtmlPath.empty())
    return writePage(Options, Warnings);
  return printReport(makeBinaryReport(Options, Warnings), Options.Format);
}

Expected<std::optional<AmountVerdict>>
judgeRecordings(StringRef Binary, std::span<const std::string> Recordings,
                std::function<Error(uint64_t)> OnProgress) {
  std::unique_ptr<ReportSubject> Target;
  if (Error Err = ReportSubject::load(Binary, {}).moveInto(Target))
    return Err;
  std::vector<ReportFile> Files;
  for (const std::string &Path : Recordings)
    if (Error Err = ReportFile::open(Path).moveInto(Files.emplace_back()))
      return Err;
  Expected<Verdict> Judged =
      Target->judge(Files, {.OnProgress = std::move(OnProgress)});
  if (!Judged)
    return Judged.takeError();
  if (Judged->Data == Verdict::Amount::Unknown)
    return std::nullopt;
  return AmountVerdict{
      Judged->Data == Verdict::Amount::TooLittle,
      formatv("{0}. {1}", nameOf(Judged->Data), Judged->Explanation)};
}

} // namespace zbrs
