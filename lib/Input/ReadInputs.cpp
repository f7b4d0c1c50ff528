//===- ReadInputs.cpp - From files of any kind to what they hold ----------===//

#include "zbrs/Input/ReadInputs.h"

#include "PreaggregatedInput.h"
#include "RecordingChecks.h"

#include "zbrs/Counts/CountsFile.h"
#include "zbrs/Input/CountsSum.h"
#include "zbrs/PerfData/EventRole.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {
namespace {

class InputReader {
public:
  InputReader(std::span<const InputFile> Files, const InputOptions &Options,
              bool CountsIps)
      : Files(Files), Options(Options), CountsIps(CountsIps) {}

  Expected<ProfileInputs> run();

  /// Whether run() has failed only because there was nothing of this kind.
  bool LacksKind = false;
  std::vector<Diagnostic> Warnings;

private:
  Error readCountsFiles(std::span<const std::string> Paths);
  Expected<FoldedRecording> fold(const InputFile &File) const;
  void add(StringRef Name, FoldedRecording Recording);

  std::span<const InputFile> Files;
  const InputOptions &Options;
  bool CountsIps;
  ProfileInputs Result;
  CountSet &Sum = Result.Sum.emplace();
  /// The input that each recording came from, unless that was a counts file.
  std::map<RecordingId, StringRef> Sources;
  /// Why some inputs have nothing to count.
  std::vector<Diagnostic> EmptyInputs;
};

} // namespace

static void warnOfLosses(StringRef Path, const RecordingInfo &Info,
                         std::vector<Diagnostic> &Warnings) {
  for (const auto &[Message, Note, Kind] : Info.Warnings)
    Warnings.push_back({(Path + ": " + Twine(Message)).str(), Note});
  if (uint64_t Lost = Info.LostRecords)
    Warnings.push_back(
        {formatv("{0}: records lost while recording: {1:N}", Path, Lost),
         "the profile is thinner for it; a longer period avoids losses"});
}

static uint64_t sizeOfInput(StringRef Path) {
  llvm::sys::fs::file_status Status;
  return !status(Path, Status) && is_regular_file(Status) ? Status.getSize()
                                                          : 0;
}

static void describeSources(const FoldedRecording &Recording, bool CountsIps,
                            std::set<std::string> &Sources) {
  for (auto [Event, Samples] : llvm::enumerate(Recording.SamplesOfEvent)) {
    BranchData Kind = roleOf(Recording.Info, Event).Branches;
    StringRef What = CountsIps                      ? "IP samples"
                     : Kind == BranchData::Single   ? "single branches"
                     : Kind == BranchData::AllTaken ? "branch stacks"
                                                    : "";
    if (Samples && !What.empty())
      Sources.insert(
          formatv("{0} of {1}", What, Recording.Info.eventName(Event)));
  }
}

Error InputReader::readCountsFiles(std::span<const std::string> Paths) {
  if (!Options.Pids.empty() || Options.MaxSamples)
    return failUsage("'" + Paths.front() + "' holds counts, from which " +
                         Setting::Pids + " and " + Setting::MaxSamples +
                         " cannot choose",
                     "give those flags when the counts are made");
  if (Error Err = sumCountsFiles(Paths, {.Since = Options.Since}, Warnings)
                      .moveInto(Sum))
    return Err;
  StringRef What = Sum.HasIpSamples ? "IP samples" : "branches";
  Result.Sources.insert(formatv("counts of {0}{1}{2}", What,
                                Sum.Origins.empty() ? "" : " on ",
                                Sum.describeOrigins()));
  LacksKind = Sum.HasIpSamples != CountsIps;
  if (LacksKind)
    return failUsage(formatv("'{0}' counts {1}", Paths.front(), What),
                     Sum.HasIpSamples ? "pass " + Setting::IpSamples
                                      : "leave out " + Setting::IpSamples);
  return Error::success();
}

Expected<FoldedRecording> InputReader::fold(const InputFile &File) const {
  const std::string &Path = File.path();
  FoldOptions Folding{.Read = {.Salvage = Options.Salvage},
                      .CountsIps = CountsIps,
                      .Pids = Options.Pids};
  if (Options.MaxMappings)
    Folding.Read.MaxMappings = *Options.MaxMappings;
  if (Options.MaxSamples)
    Folding.MaxSamples = *Options.MaxSamples - Sum.Totals.Samples;
  if (Options.OnProgress)
    Folding.OnProgress = [&, Size = sizeOfInput(Path)](uint64_t Bytes) {
      return Options.OnProgress({File.name(), Bytes, Size});
    };
  return foldRecording(Path, Folding);
}

void InputReader::add(StringRef Name, FoldedRecording Recording) {
  warnOfLosses(Name, Recording.Info, Warnings);
  if (Error Err =
          CountsIps ? checkHasSamples(Recording) : checkHasBranches(Recording))
    EmptyInputs.push_back(takeDiagnostic(locate(Name, std::move(Err))));

  CountSet Counts = takeCounts(Recording, CountsIps);
  if (Options.IdentifiesRecordings || Files.size() > 1) {
    RecordingId Id = identifyRecording(Counts, Recording.SampleHash);
    if (Sum.Recordings.contains(Id))
      return Warnings.push_back(describeRepeat(Name, Sources[Id]));
    Sources[Id] = Name;
    Counts.Recordings = {Id};
  }
  if (Files.size() > 1) {
    auto &Noted = Result.Recordings.emplace_back(Name.str());
    for (const ObjectCounts &Object : Counts.Objects)
      if (Object.arrivals())
        Noted.Objects.push_back(Noted.keyOf(Object));
  }
  Sum.add(std::move(Counts));
  Result.LostRecords =
      Result.LostRecords.value_or(0) + Recording.Info.LostRecords;
  describeSources(Recording, CountsIps, Result.Sources);
}

Expected<ProfileInputs> InputReader::run() {
  std::vector<std::string> CountsFiles;
  for (const InputFile &File : Files)
    if (File.kind() == InputKind::Counts)
      CountsFiles.push_back(File.path());
  if (!CountsFiles.empty())
    if (Error Err = readCountsFiles(CountsFiles))
      return Err;

  for (const InputFile &File : Files) {
    if (File.kind() == InputKind::Counts ||
        Sum.Totals.Samples >= Options.MaxSamples.value_or(UINT64_MAX))
      continue;
    Expected<FoldedRecording> Recording = fold(File);
    if (!Recording) {
      Diagnostic Cause =
          takeDiagnostic(locate(File.name(), Recording.takeError()));
      if (File.IsListed)
        Cause.Note += "\nif it is no input, move it out of the directory";
      if (!File.IsListed || Cause.Kind != FailureKind::UnknownFormat)
        return fail(Cause);
      Warnings.push_back(
          {"'" + File.name() +
           "' is neither a recording nor a profile, and is left out"});
      continue;
    }
    add(File.name(), std::move(*Recording));
  }
  LacksKind =
      !Sum.Totals.Counted && !Sum.Totals.Unmapped && !EmptyInputs.empty();
  if (LacksKind)
    return fail(EmptyInputs.front());
  llvm::append_range(Warnings, EmptyInputs);
  if (!Sum.Totals.Samples && CountsFiles.empty())
    return ProfileInputs();

  if (Options.IgnoreLoads) {
    Sum.HasLoadEvent = false;
    Sum.Totals.UnusedSamples += std::exchange(Sum.Totals.Loads, 0);
    for (ObjectCounts &Object : Sum.Objects)
      Object.Loads.clear();
  }
  return std::move(Result);
}

std::vector<std::pair<StringRef, uint64_t>>
listDropped(const CountSet &Sampled) {
  const Stats &Totals = Sampled.Totals;
  std::vector<std::pair<StringRef, uint64_t>> Dropped = {
      {Sampled.HasLoadEvent ? "samples with no usable branch or load"
                            : "samples with no usable branch",
       Totals.UnusedSamples},
      {"samples of other processes", Totals.OtherSamples},
      {"kernel entries", Totals.Kernel},
      {"zero entries", Totals.Zero},
      {"wrong-path entries", Totals.WrongPath},
      {"entries in no file", Totals.Unmapped},
      {"repeated newest entries between files", Totals.Repeated}};
  llvm::erase_if(Dropped, [](auto Item) { return Item.second == 0; });
  return Dropped;
}

void ProfileInputs::warnOfUnused(std::vector<Diagnostic> &Warnings) const {
  for (const auto &[File, IsUsed] : Texts)
    if (!IsUsed)
      Warnings.push_back(
          {"'" + File.name() +
           "' is the profile of some other program, and is left out"});
}

static Expected<ProfileInputs> sumCounts(std::span<const InputFile> Files,
                                         const InputOptions &Options,
                                         std::vector<Diagnostic> &Warnings) {
  if (Files.empty())
    return ProfileInputs();
  if (Options.PreaggregatedFor) {
    Expected<CountSet> Sum = readPreaggregatedInputs(Files, Options);
    if (!Sum)
      return Sum.takeError();
    return ProfileInputs{.Sum = std::move(*Sum), .IsPreaggregated = true};
  }
  std::optional<InputReader> Reader(std::in_place, Files, Options,
                                    Options.Use == SampleUse::Ips);
  Expected<ProfileInputs> Read = Reader->run();
  if (!Read && Reader->LacksKind && Options.Use == SampleUse::Either) {
    llvm::consumeError(Read.takeError());
    Read = Reader.emplace(Files, Options, /*CountsIps=*/true).run();
  }
  llvm::append_range(Warnings, Reader->Warnings);
  return Read;
}

Expected<ProfileInputs> readInputs(std::vector<InputFile> Files,
                                   const InputOptions &Options,
                                   std::vector<Diagnostic> &Warnings) {
  auto IsBinary = std::mem_fn(&InputFile::isListedBinary);
  std::vector<std::string> Binaries;
  for (const InputFile &File : llvm::make_filter_range(Files, IsBinary))
    Binaries.push_back(File.path());
  llvm::erase_if(Files, IsBinary);
  if (Files.empty())
    return fail(FailureKind::NotSampled,
                "there is no recording or profile in the directory",
                "name a file, or a directory that has one");
  std::string Name = describe(Files);
  std::vector<InputFile> Counted;
  std::vector<TextInput> Texts;
  std::set<llvm::sys::fs::UniqueID> Seen;
  for (InputFile &File : Files)
    if (llvm::sys::fs::UniqueID Id;
        !llvm::sys::fs::getUniqueID(File.path(), Id) && !Seen.insert(Id).second)
      Warnings.push_back({"'" + File.name() + "' is named more than once",
                          "each input is counted once"});
    else if (isTextProfile(File.kind()))
      Texts.push_back({std::move(File)});
    else
      Counted.push_back(std::move(File));
  if (!Texts.empty() && (!Options.Pids.empty() || Options.MaxSamples))
    return failUsage(
        formatv("'{0}' is a profile, from which {1} and {2} cannot choose",
                Texts.front().File.name(), Setting::Pids, Setting::MaxSamples),
        "give those flags when the profile is made");

  Expected<ProfileInputs> Read = sumCounts(Counted, Options, Warnings);
  if (Read) {
    Read->Name = std::move(Name);
    Read->FileCount = Counted.size() + Texts.size();
    Read->Binaries = std::move(Binaries);
    Read->Texts = std::move(Texts);
  }
  return Read;
}

} // namespace zbrs
