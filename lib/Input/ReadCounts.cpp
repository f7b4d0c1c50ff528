//===- ReadCounts.cpp - From any inputs to one set of counts --------------===//

#include "zbrs/Input/ReadCounts.h"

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

  Expected<InputCounts> run();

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
  InputCounts Result;
  CountSet &Sum = Result.Sum;
  /// The input that each recording came from, unless that was a counts file.
  std::map<RecordingId, StringRef> Sources;
  /// Why some inputs have nothing to count.
  std::vector<Diagnostic> Useless;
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

static CountSet takeCounts(FoldedRecording &Recording, bool HasIpSamples) {
  CountSet Unsorted{.Objects = std::move(Recording.Objects),
                    .Totals = Recording.Totals,
                    .HasLoadEvent = hasLoadEvent(Recording.Info),
                    .HasIpSamples = HasIpSamples};
  for (auto [Event, Samples] : llvm::enumerate(Recording.SamplesOfEvent))
    if (Samples)
      Unsorted.Events.insert(Recording.Info.eventName(Event));
  CountSet Counts;
  Counts.add(std::move(Unsorted));
  return Counts;
}

static void describeSources(const FoldedRecording &Recording, bool CountsIps,
                            std::vector<std::string> &Sources) {
  for (auto [Event, Samples] : llvm::enumerate(Recording.SamplesOfEvent)) {
    BranchData Kind = roleOf(Recording.Info, Event).Branches;
    StringRef What = CountsIps                      ? "IP samples"
                     : Kind == BranchData::Single   ? "single branches"
                     : Kind == BranchData::AllTaken ? "branch stacks"
                                                    : "";
    if (Samples && !What.empty())
      Sources.push_back(
          formatv("{0} of {1}", What, Recording.Info.eventName(Event)));
  }
}

void SampleSplit::add(SampleSplit Other) {
  Half.add(std::move(Other.Half));
  Moments += Other.Moments;
  Lookaheads += Other.Lookaheads;
  Stacks += Other.Stacks;
  Entries += Other.Entries;
  HasTimes &= Other.HasTimes;
  HasEveryBranch &= Other.HasEveryBranch;
}

static SampleSplit takeSplit(FoldedRecording &Recording) {
  const EventTable &Events = *Recording.Info.Events;
  SampleSplit Split{.Half = {.Objects = std::move(Recording.HalfObjects),
                             .Totals = Recording.Totals},
                    .Moments = Recording.Moments,
                    .HasTimes = Events.hasTimes()};
  for (auto [Samples, Entries] :
       llvm::zip(Recording.SamplesOfEvent, Recording.EntriesOfEvent)) {
    Split.Stacks += Entries ? Samples : 0;
    Split.Entries += Entries;
  }
  Split.HasEveryBranch = Recording.Info.hasEveryBranch();
  Split.Lookaheads = Recording.Info.countLookaheads().value_or(0);
  return Split;
}

Error InputReader::readCountsFiles(std::span<const std::string> Paths) {
  if (!Options.Pids.empty() || Options.MaxSamples)
    return failUsage("'" + Paths.front() + "' holds counts, from which " +
                         Setting::Pids + " and " + Setting::MaxSamples +
                         " cannot choose",
                     "give those flags when the counts are made");
  if (Error Err =
          sumCountsFiles(Paths, /*SkipDamaged=*/false, Warnings).moveInto(Sum))
    return Err;
  StringRef What = Sum.HasIpSamples ? "IP samples" : "branches";
  Result.Sources.push_back(formatv("counts of {0}", What));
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
                      .Pids = Options.Pids,
                      .SplitsHalves = Result.Split.has_value()};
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
    Useless.push_back(takeDiagnostic(locate(Name, std::move(Err))));

  CountSet Counts = takeCounts(Recording, CountsIps);
  if (Options.IdentifiesRecordings || Files.size() > 1) {
    RecordingId Id = identifyRecording(Counts, Recording.SampleHash);
    if (Sum.Recordings.contains(Id))
      return Warnings.push_back(describeRepeat(Name, Sources[Id]));
    Sources[Id] = Name;
    Counts.Recordings = {Id};
  }
  Sum.add(std::move(Counts));
  Result.LostRecords =
      Result.LostRecords.value_or(0) + Recording.Info.LostRecords;
  describeSources(Recording, CountsIps, Result.Sources);
  if (Result.Split)
    Result.Split->add(takeSplit(Recording));
}

Expected<InputCounts> InputReader::run() {
  std::vector<std::string> CountsFiles;
  for (const InputFile &File : Files)
    if (File.kind() == InputKind::Counts)
      CountsFiles.push_back(File.path());
  if (!CountsFiles.empty()) {
    if (Error Err = readCountsFiles(CountsFiles))
      return Err;
  } else if (Options.SplitsHalves) {
    Result.Split.emplace();
  }

  std::set<llvm::sys::fs::UniqueID> Folded;

  for (const InputFile &File : Files) {
    if (File.kind() == InputKind::Counts ||
        Sum.Totals.Samples >= Options.MaxSamples.value_or(UINT64_MAX))
      continue;
    if (isTextProfile(File.kind()))
      return fail("'" + File.name() + "' is a profile, not a recording",
                  "give it to llvm-bolt, zbrs-merge or zbrs-report");
    // Under a limit on samples, the two folds would not look alike.
    if (llvm::sys::fs::UniqueID Id;
        !llvm::sys::fs::getUniqueID(File.path(), Id) &&
        !Folded.insert(Id).second) {
      Warnings.push_back({"'" + File.name() + "' is named more than once",
                          "each recording is counted once"});
      continue;
    }
    Expected<FoldedRecording> Recording = fold(File);
    if (!Recording)
      return locate(File.name(), Recording.takeError());
    add(File.name(), std::move(*Recording));
  }
  LacksKind = !Sum.Totals.Counted && !Sum.Totals.Unmapped && !Useless.empty();
  if (LacksKind)
    return fail(Useless.front());
  llvm::append_range(Warnings, Useless);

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

Expected<InputCounts> readCounts(std::span<const InputFile> Files,
                                 const InputOptions &Options,
                                 std::vector<Diagnostic> &Warnings) {
  if (Options.PreaggregatedFor) {
    Expected<CountSet> Sum = readPreaggregatedInputs(Files, Options);
    if (!Sum)
      return Sum.takeError();
    return InputCounts{std::move(*Sum), /*IsPreaggregated=*/true};
  }
  std::optional<InputReader> Reader(std::in_place, Files, Options,
                                    Options.Use == SampleUse::Ips);
  Expected<InputCounts> Read = Reader->run();
  if (!Read && Reader->LacksKind && Options.Use == SampleUse::Either) {
    llvm::consumeError(Read.takeError());
    Read = Reader.emplace(Files, Options, /*CountsIps=*/true).run();
  }
  llvm::append_range(Warnings, Reader->Warnings);
  return Read;
}

} // namespace zbrs
