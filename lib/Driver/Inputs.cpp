//===- Inputs.cpp - From recordings to one set of counts ------------------===//

#include "zbrs/Driver/Inputs.h"

#include "RecordingChecks.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {

Error checkNoneIsRepeated(std::span<const std::string> Paths) {
  std::set<llvm::sys::fs::UniqueID> Seen;
  for (const std::string &Path : Paths)
    if (llvm::sys::fs::UniqueID Id;
        !llvm::sys::fs::getUniqueID(Path, Id) && !Seen.insert(Id).second)
      return failUsage("'" + Path + "' would be counted twice",
                       "name each recording once");
  return Error::success();
}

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

static CountSet takeCounts(FoldedRecording Recording) {
  CountSet Counts{.Objects = std::move(Recording.Objects),
                  .Totals = Recording.Totals,
                  .HasLoadEvent = hasLoadEvent(Recording.Info)};
  for (auto [Event, Samples] : llvm::enumerate(Recording.SamplesOfEvent))
    if (Samples)
      Counts.Events.insert(Recording.Info.eventName(Event));
  return Counts;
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
  if (Error Err = checkNoneIsRepeated(Options.Paths))
    return Err;
  FoldOptions Folding{.Read = {.Salvage = Options.Salvage},
                      .Plain = Options.Plain,
                      .Pids = Options.Pids};
  CountSet Sum;
  std::vector<Diagnostic> Useless;
  for (const std::string &Path : Options.Paths) {
    if (Options.MaxSamples) {
      if (Sum.Totals.Samples >= *Options.MaxSamples)
        break;
      Folding.MaxSamples = *Options.MaxSamples - Sum.Totals.Samples;
    }
    if (Options.OnProgress)
      Folding.OnProgress = [&, Size = sizeOfInput(Path)](uint64_t Bytes) {
        return Options.OnProgress({Path, Bytes, Size});
      };
    Expected<FoldedRecording> Recording = foldRecording(Path, Folding);
    if (!Recording)
      return locate(Path, Recording.takeError());
    warnOfLosses(Path, Recording->Info, Warnings);
    if (Error Err = Options.Plain ? checkHasSamples(*Recording)
                                  : checkHasBranches(*Recording))
      Useless.push_back(takeDiagnostic(locate(Path, std::move(Err))));
    Sum.add(takeCounts(std::move(*Recording)));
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
  return Sum;
}

} // namespace zbrs
