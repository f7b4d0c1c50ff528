//===- Report.cpp - From a recording to a report --------------------------===//

#include "Report.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Report/Render.h"
#include "zbrs/Report/RenderHtml.h"
#include "zbrs/Report/SourcePlaces.h"
#include "zbrs/Report/Stacks.h"
#include "zbrs/Support/AtomicOutput.h"

#include "llvm/ADT/StringExtras.h"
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
      Reader::open(Options.Inputs.front(), {.Salvage = Options.Salvage});
  if (!Input)
    return Input.takeError();
  if (Error Err = printStacks(**Input, Options.Salvage, OS))
    return Err;
  return std::move((*Input)->Info);
}

static Expected<RecordingInfo> reportOverview(const ReportOptions &Options,
                                              raw_ostream &OS) {
  Expected<FoldedRecording> Recording =
      foldRecording(Options.Inputs.front(),
                    {.Read = {.Salvage = Options.Salvage}, .WithPlaces = true});
  if (!Recording)
    return Recording.takeError();
  renderAs(Options.Format, makeOverview(*Recording), OS);
  return std::move(Recording->Info);
}

static Error reportRecording(const ReportOptions &Options,
                             std::vector<Diagnostic> &Warnings) {
  InputKind Kind = identifyFile(Options.Inputs.front());
  if (isTextProfile(Kind))
    return failUsage("'" + Options.Inputs.front() +
                         "' is a profile, not a recording",
                     "name its binary too: zbrs-report BINARY -p PROFILE");
  if (llvm::sys::fs::is_directory(Options.Inputs.front()) &&
      !llvm::sys::fs::exists(Options.Inputs.front() + "/data"))
    return failUsage("'" + Options.Inputs.front() +
                         "' is a directory, and not one recording",
                     "name the binary too: zbrs-report BINARY -p DIRECTORY");
  if (Kind == InputKind::Counts)
    return fail("'" + Options.Inputs.front() + "' holds counts, and no samples",
                "for its hot code, write: zbrs-report BINARY -p FILE");
  return writeAtomically("-", [&](raw_ostream &OS) -> Error {
    Expected<RecordingInfo> Info = Options.Format == ReportFormat::Stacks
                                       ? reportStacks(Options, OS)
                                       : reportOverview(Options, OS);
    if (!Info)
      return locate(Options.Inputs.front(), Info.takeError());
    for (const auto &[Message, Note, Kind] : Info->Warnings)
      Warnings.push_back({Options.Inputs.front() + ": " + Message, Note});
    return Error::success();
  });
}

static Expected<FlowProfile> load(LoadedBinary &Target,
                                  llvm::ArrayRef<std::string> Paths,
                                  const ReportOptions &Options,
                                  std::vector<Diagnostic> &Warnings) {
  std::vector<InputFile> Files;
  if (Error Err = listInputs(Paths).moveInto(Files))
    return Err;
  for (InputFile &File : Files) {
    if (Error Err = checkNotOverwritten(Setting::Page, Options.HtmlPath,
                                        {Options.Binary, File.name()}))
      return Err;
    if (Error Err = File.spool())
      return Err;
  }
  LoadOptions Loading{
      .Match = Options.Match,
      .Search = {.BuildIdDirectories = Options.DebugDirectories},
      .RefusesStale = false};
  if (Error Err =
          listBuilds(Options.OldBinaries).moveInto(Loading.Search.OldBinaries))
    return Err;
  Expected<ProfileInputs> Inputs = readInputs(std::move(Files),
                                              {.Use = SampleUse::Either,
                                               .Salvage = Options.Salvage,
                                               .Since = Options.Since},
                                              Warnings);
  if (!Inputs)
    return Inputs.takeError();
  if (Error Err = loadWithDebugFile(Target, Loading.Search,
                                    Inputs->Sum ? listSampledFiles(*Inputs->Sum)
                                                : std::vector<SampledFile>(),
                                    Options.AllowStripped))
    return Err;
  Expected<FlowProfile> Profile =
      loadProfile(Target, *Inputs, Loading, Warnings);
  if (Profile)
    Inputs->warnOfUnused(Warnings);
  return Profile;
}

static Expected<BinaryReport>
makeBinaryReport(const ReportOptions &Options,
                 std::vector<Diagnostic> &Warnings) {
  LoadedBinary Target;
  if (Error Err = LoadedBinary::open(Options.Binary).moveInto(Target))
    return Err;
  Expected<FlowProfile> Profile =
      load(Target, Options.Inputs, Options, Warnings);
  if (!Profile)
    return Profile.takeError();
  BinaryReport Report;
  Report.InputPath = llvm::join(Options.Inputs, ", ");
  if (Error Err = addProfile(*Profile, Options.Depth, Report))
    return Err;
  if (Profile->IsTranslated)
    Warnings.push_back({"llvm-bolt wrote '" + Options.Binary +
                            "', so only functions are listed",
                        "for more, name the original, or give a recording"});
  if (Error Err = addSourcePlaces(Report, Options.DebugDirectories,
                                  Options.WithSourceText))
    Warnings.push_back(takeDiagnostic(
        locate("the report lacks source lines of '" + Options.Binary + "'",
               std::move(Err))));
  return Report;
}

/// On the graphs of \p Target, every kind of input comes out in the same terms.
static Expected<FdataProfile> loadToCompare(LoadedBinary &Target,
                                            const std::string &Path,
                                            const ReportOptions &Options,
                                            std::vector<Diagnostic> &Warnings) {
  Expected<FlowProfile> Profile = load(Target, Path, Options, Warnings);
  if (!Profile)
    return Profile.takeError();
  for (const SourceBuild &Build : Profile->Quality.Builds)
    if (Build.Lost > 0)
      Warnings.push_back({formatv(
          "{0}: counts that do not fit the code, and are left out: {1:N}", Path,
          uint64_t(Build.Lost))});
  return makeComparable(Profile->original());
}

/// \p Kind is that of the other side, once that has been read.
static Expected<FdataProfile> readToCompare(InputFile File,
                                            std::optional<InputKind> &Kind) {
  if (Error Err = File.spool())
    return Err;
  if (llvm::sys::fs::exists(File.path()) &&
      (!isTextProfile(File.kind()) || (Kind && Kind != File.kind())))
    return failUsage(
        "only two profiles of one format can be compared without their binary",
        "name it first: zbrs-report BINARY --diff A B");
  Kind = File.kind();
  Expected<AnyProfile> Any = File.readProfile();
  if (!Any)
    return Any.takeError();
  if (const auto *Yaml = std::get_if<YamlProfile>(&*Any))
    return flattenByIndex(*Yaml);
  return std::get<FdataProfile>(std::move(*Any));
}

static Expected<ProfileDiff> makeDiff(const ReportOptions &Options,
                                      const std::string &SecondPath,
                                      std::vector<Diagnostic> &Warnings) {
  LoadedBinary Target;
  bool HasBinary = !Options.Binary.empty();
  if (Error Err = HasBinary
                      ? LoadedBinary::open(Options.Binary).moveInto(Target)
                      : Error::success())
    return Err;
  std::vector<FdataProfile> Sides;
  std::optional<InputKind> Kind;
  for (const std::string &Path : {Options.Inputs.front(), SecondPath}) {
    if (Error Err = (HasBinary ? loadToCompare(Target, Path, Options, Warnings)
                               : readToCompare(InputFile(Path), Kind))
                        .moveInto(Sides.emplace_back()))
      return Err;
    if (Sides.back().empty())
      return fail(Path + ": the profile has no counts");
  }
  if (Sides[0].hasIpSamples() != Sides[1].hasIpSamples())
    return fail("IP samples cannot be compared with branches",
                "convert both recordings with -ba, or neither");
  if (!HasBinary && Sides[0].isTranslated() != Sides[1].isTranslated())
    return failUsage("one profile was recorded from llvm-bolt's output, and "
                     "names its edges in another way",
                     "name the original: zbrs-report BINARY --diff A B");
  ProfileDiff Diff = compareProfiles(Sides[0], Sides[1], Options.Depth.Top);
  Diff.FirstPath = Options.Inputs.front();
  Diff.SecondPath = SecondPath;
  return Diff;
}

template <typename Model>
static Error printReport(Expected<Model> Report, ReportFormat Format) {
  if (!Report)
    return Report.takeError();
  return writeAtomically("-", [&](raw_ostream &OS) {
    renderAs(Format, *Report, OS);
    return Error::success();
  });
}

static Error writePage(const ReportOptions &Options,
                       std::vector<Diagnostic> &Warnings) {
  Expected<BinaryReport> Report = makeBinaryReport(Options, Warnings);
  if (!Report)
    return Report.takeError();
  return writeAtomically(Options.HtmlPath, [&](raw_ostream &OS) {
    renderHtml(*Report, OS);
    return Error::success();
  });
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

} // namespace zbrs
