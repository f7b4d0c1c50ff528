//===- Convert.cpp - From a recording to a profile for llvm-bolt ----------===//

#include "zbrs/Driver/Convert.h"

#include "ObjectMatch.h"
#include "RecordingChecks.h"

#include "zbrs/Attribute/Attribute.h"
#include "zbrs/Attribute/Binary.h"
#include "zbrs/Elf/ElfFile.h"
#include "zbrs/Profile/Fdata.h"
#include "zbrs/Support/AtomicOutput.h"

#include "llvm/Support/FileSystem.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

namespace zbrs {

static Error checkOutputIsNoInput(const ConvertOptions &Options) {
  for (const std::string &Input : {Options.BinaryPath, Options.RecordingPath})
    if (llvm::sys::fs::equivalent(Input, Options.OutputPath))
      return failUsage("the output would overwrite '" + Input + "'",
                       "give -o another name");
  return Error::success();
}

static Expected<FoldedRecording> fold(const ConvertOptions &Options,
                                      std::vector<Diagnostic> &Warnings) {
  const std::string &Path = Options.RecordingPath;
  Expected<FoldedRecording> Recording = foldRecording(
      Path, {.Read = {.Salvage = Options.Salvage}, .Plain = Options.Plain});
  if (!Recording)
    return locate(Path, Recording.takeError());
  for (const auto &[Message, Note] : Recording->Info.Warnings)
    Warnings.push_back({(Path + ": " + Twine(Message)).str(), Note});
  if (uint64_t Lost = Recording->Info.LostRecords)
    Warnings.push_back(
        {formatv("{0}: records lost while recording: {1:N}", Path, Lost),
         "the profile is thinner for it; a longer period avoids losses"});
  if (Error Err = Options.Plain ? checkHasSamples(*Recording)
                                : checkHasBranches(*Recording))
    return locate(Path, std::move(Err));
  return Recording;
}

static std::vector<std::string>
sampledEvents(const FoldedRecording &Recording) {
  std::vector<std::string> Names;
  for (auto [Event, Samples] : llvm::enumerate(Recording.SamplesOfEvent))
    if (Samples)
      Names.push_back(Recording.Info.eventName(Event));
  return Names;
}

static ConvertSummary summarize(const FoldedRecording &Recording,
                                const ObjectCounts &Counts,
                                const Attribution &Attributed) {
  const Stats &Totals = Recording.Totals;
  ConvertSummary Summary{Totals, Counts.arrivals(), Attributed.Functions};
  for (const LoadRecord &Load : Attributed.Result.loads())
    Summary.LoadsInside += Load.Count;
  Summary.Dropped = {
      {hasLoadEvent(Recording.Info) ? "samples with no usable branch or load"
                                    : "samples with no usable branch",
       Totals.UnusedSamples},
      {"kernel entries", Totals.Kernel},
      {"zero entries", Totals.Zero},
      {"wrong-path entries", Totals.WrongPath},
      {"entries in no file", Totals.Unmapped},
      {"repeated newest entries between files", Totals.Repeated}};
  llvm::append_range(Summary.Dropped, Attributed.Stats.dropped());
  llvm::erase_if(Summary.Dropped, [](auto Item) { return Item.second == 0; });
  return Summary;
}

static Expected<ConvertSummary>
convertInArena(const ConvertOptions &Options,
               std::vector<Diagnostic> &Warnings) {
  // The binary comes first, so that a wrong one is refused at once.
  Expected<std::unique_ptr<ElfFile>> File = ElfFile::open(Options.BinaryPath);
  if (!File)
    return File.takeError();
  Expected<std::unique_ptr<Binary>> Code = Binary::load(**File);
  if (!Code)
    return Code.takeError();
  Expected<FoldedRecording> Recording = fold(Options, Warnings);
  if (!Recording)
    return Recording.takeError();

  auto Fits = [&](const ObjectCounts &Candidate) {
    std::optional<Attribution> Trial =
        llvm::expectedToStdOptional(attribute(**Code, Candidate));
    return Trial && Trial->Stats.fitsCode();
  };
  Expected<ObjectCounts> Counts =
      matchObjects(*Recording, {Options.BinaryPath, (*File)->buildId(), Fits},
                   Options.Match);
  if (!Counts)
    return locate(Options.RecordingPath, Counts.takeError());
  Expected<Attribution> Attributed = attribute(
      **Code, *Counts, {Options.ImputeRuns, sampledEvents(*Recording)});
  if (!Attributed)
    return Attributed.takeError();
  if (!Attributed->Stats.fitsCode())
    return fail(formatv("{0}: the branches do not fit the code of '{1}', "
                        "although the build id does",
                        Options.RecordingPath, Options.BinaryPath),
                "the file was rebuilt while it was recorded, or its build id "
                "is not a hash of its contents; record it again");
  if (Attributed->Result.empty())
    return fail(formatv("{0}: no sample in '{1}' is of use to llvm-bolt",
                        Options.RecordingPath, Options.BinaryPath),
                "record a workload that runs the binary for longer");

  if (Error Err = writeAtomically(Options.OutputPath, [&](raw_ostream &OS) {
        writeFdata(Attributed->Result, OS);
      }))
    return Err;
  ConvertSummary Summary = summarize(*Recording, *Counts, *Attributed);
  if (hasLoadEvent(Recording->Info) && !Summary.LoadsInside)
    Warnings.push_back(
        {formatv("{0}: the profile has no memory records, as no sample is a "
                 "load {1}",
                 Options.RecordingPath,
                 Summary.Totals.Loads ? "of the binary's data symbols"
                                      : "with an address"),
         "record for longer, or leave out --mem; the rest of the profile is "
         "not affected"});
  Summary.HasRelocations = (*Code)->keepsRelocations();
  if (!Summary.HasRelocations)
    Warnings.push_back({formatv("'{0}' has no relocations, so llvm-bolt cannot "
                                "reorder its functions",
                                Options.BinaryPath),
                        "link it with -Wl,--emit-relocs, and record it again"});
  return Summary;
}

Expected<ConvertSummary> convert(const ConvertOptions &Options,
                                 std::vector<Diagnostic> &Warnings) {
  if (Error Err = checkOutputIsNoInput(Options))
    return Err;
  int Threads = Options.Threads.value_or(tbb::info::default_concurrency());
  tbb::global_control Limit(tbb::global_control::max_allowed_parallelism,
                            Threads);
  return tbb::task_arena(Threads).execute(
      [&] { return convertInArena(Options, Warnings); });
}

} // namespace zbrs
