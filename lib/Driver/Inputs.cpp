//===- Inputs.cpp - From recordings to one set of counts ------------------===//

#include "zbrs/Driver/Inputs.h"

#include "RecordingChecks.h"

#include "zbrs/Counts/CountsFile.h"
#include "zbrs/Driver/CountsSum.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {
namespace {

class InputReader {
public:
  InputReader(const InputOptions &Options, std::vector<Diagnostic> &Warnings)
      : Options(Options), Warnings(Warnings) {}

  Expected<CountSet> run();

private:
  Error readCountsFiles(std::span<const std::string> Paths);
  Expected<FoldedRecording> fold(const std::string &Path) const;
  void add(StringRef Path, FoldedRecording Recording);

  const InputOptions &Options;
  std::vector<Diagnostic> &Warnings;
  CountSet Sum;
  bool HasCountsFiles = false;
  /// The input that each recording came from, unless that was a counts file.
  std::map<RecordingId, StringRef> Sources;
  /// Why some inputs have nothing to count.
  std::vector<Diagnostic> Useless;
};

} // namespace

static void warnOfLosses(StringRef Path, const RecordingInfo &Info,
                         std::vector<Diagnostic> &Warnings) {
  for (const auto &[Message, Note] : Info.Warnings)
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

static CountSet takeCounts(FoldedRecording Recording, bool IsPlain) {
  CountSet Unsorted{.Objects = std::move(Recording.Objects),
                    .Totals = Recording.Totals,
                    .HasLoadEvent = hasLoadEvent(Recording.Info),
                    .IsPlain = IsPlain};
  for (auto [Event, Samples] : llvm::enumerate(Recording.SamplesOfEvent))
    if (Samples)
      Unsorted.Events.insert(Recording.Info.eventName(Event));
  CountSet Counts;
  Counts.add(std::move(Unsorted));
  Counts.Recordings = {identifyRecording(Counts, Recording.SampleHash)};
  return Counts;
}

Error InputReader::readCountsFiles(std::span<const std::string> Paths) {
  if (!Options.Pids.empty() || Options.MaxSamples)
    return failUsage("'" + Paths.front() +
                         "' holds counts, from which --pid "
                         "and --max-samples cannot choose",
                     "give those flags when the counts are made");
  if (Error Err =
          sumCountsFiles(Paths, /*SkipDamaged=*/false, Warnings).moveInto(Sum))
    return Err;
  if (Sum.IsPlain != Options.Plain)
    return failUsage(formatv("'{0}' counts {1}", Paths.front(),
                             Sum.IsPlain ? "plain samples" : "branches"),
                     Sum.IsPlain ? "pass -ba" : "leave out -ba");
  HasCountsFiles = true;
  return Error::success();
}

Expected<FoldedRecording> InputReader::fold(const std::string &Path) const {
  FoldOptions Folding{.Read = {.Salvage = Options.Salvage},
                      .Plain = Options.Plain,
                      .Pids = Options.Pids};
  if (Options.MaxSamples)
    Folding.MaxSamples = *Options.MaxSamples - Sum.Totals.Samples;
  if (Options.OnProgress)
    Folding.OnProgress = [&, Size = sizeOfInput(Path)](uint64_t Bytes) {
      return Options.OnProgress({Path, Bytes, Size});
    };
  return foldRecording(Path, Folding);
}

void InputReader::add(StringRef Path, FoldedRecording Recording) {
  warnOfLosses(Path, Recording.Info, Warnings);
  if (Error Err = Options.Plain ? checkHasSamples(Recording)
                                : checkHasBranches(Recording))
    Useless.push_back(takeDiagnostic(locate(Path, std::move(Err))));
  CountSet Counts = takeCounts(std::move(Recording), Options.Plain);
  RecordingId Id = *Counts.Recordings.begin();
  if (!Sum.Recordings.contains(Id)) {
    Sources[Id] = Path;
  } else if (HasCountsFiles || Options.CountsEachOnce) {
    return Warnings.push_back(describeRepeat(Path, Sources[Id]));
  } else {
    Warnings.push_back(
        {formatv("'{0}' has the same samples as '{1}'", Path, Sources[Id]),
         "both are counted; name it once to count it once"});
  }
  Sum.add(std::move(Counts));
}

Expected<CountSet> InputReader::run() {
  std::vector<std::string> CountsFiles, Recordings;
  for (const std::string &Path : Options.Paths)
    (isCountsFile(Path) ? CountsFiles : Recordings).push_back(Path);
  if (!CountsFiles.empty())
    if (Error Err = readCountsFiles(CountsFiles))
      return Err;
  for (const std::string &Path : Recordings) {
    if (Sum.Totals.Samples >= Options.MaxSamples.value_or(UINT64_MAX))
      break;
    Expected<FoldedRecording> Recording = fold(Path);
    if (!Recording)
      return locate(Path, Recording.takeError());
    add(Path, std::move(*Recording));
  }
  if (!Sum.Totals.Counted && !Sum.Totals.Unmapped && !Useless.empty())
    return fail(Useless.front().Message, Useless.front().Note);
  llvm::append_range(Warnings, Useless);

  if (Options.IgnoreLoads) {
    Sum.HasLoadEvent = false;
    Sum.Totals.UnusedSamples += std::exchange(Sum.Totals.Loads, 0);
    for (ObjectCounts &Object : Sum.Objects)
      Object.Loads.clear();
  }
  return std::move(Sum);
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

Expected<CountSet> readInputs(const InputOptions &Options,
                              std::vector<Diagnostic> &Warnings) {
  return InputReader(Options, Warnings).run();
}

} // namespace zbrs
