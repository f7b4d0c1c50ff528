//===- Fold.cpp - From a recording to counts by file offset ---------------===//
//
// One thread scans the next batch while the others fold the chunks whose
// mappings are all known. Between batches, when nothing reads the Timeline, it
// takes in the new task events.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Aggregate/Fold.h"

#include "Backlog.h"
#include "Moments.h"
#include "SampleFolder.h"
#include "SampleSelection.h"

#include "zbrs/Counts/SharedSum.h"

#include "llvm/ADT/STLExtras.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for_each.h>
#include <tbb/parallel_invoke.h>

namespace zbrs {

namespace {

class Folder {
public:
  Folder(Reader &Input, const FoldOptions &Options)
      : Input(Input), Options(Options), Selection(Options),
        Waiting(Options.BacklogBudget) {}

  Expected<FoldedRecording> run();

private:
  Error foldChunk(HeldChunk Held);
  void foldReady();
  Error admit(Batch Scanned);
  Error takeDamage();
  size_t countTraces() const;
  FoldedRecording finish();

  Reader &Input;
  const FoldOptions &Options;
  SampleSelection Selection;
  MomentFinder Finder;
  /// By position, for the chunks that have yet to be folded.
  std::map<uint64_t, std::vector<uint64_t>> MomentsOfChunk;
  Timeline History;
  Backlog Waiting;
  std::vector<HeldChunk> Ready;
  std::vector<EventRole> Roles;
  tbb::enumerable_thread_specific<SampleFolder> Threads;
  SharedSum<CountsByObject> Shared;

  std::mutex DamageLock;
  /// The earliest in the stream, so that every run reports the same.
  std::optional<std::pair<uint64_t, Diagnostic>> Damage;
};

} // namespace

Error Folder::foldChunk(HeldChunk Held) {
  Expected<Chunk> Samples = std::move(Held).load();
  if (!Samples)
    return Samples.takeError();
  SampleFolder &Thread = Threads.local();
  std::span<const uint64_t> Listed;
  if (auto Found = MomentsOfChunk.find(Samples->Position);
      Found != MomentsOfChunk.end())
    Listed = Found->second;
  size_t Index = 0;
  SampleSpaces Where(History);
  uint64_t Allowed = Selection.allowance(*Samples);
  std::optional<InputPlace> Malformed =
      Samples->forEachSample([&](const SampleView &Sample) {
        uint64_t Moment = Listed.empty() ? Sample.Time : Listed[Index++];
        if (!Allowed)
          return;
        if (!Selection.wantsProcess(Sample.Pid)) {
          ++Thread.Totals.OtherSamples;
          return;
        }
        --Allowed;
        Thread.setMoment(Moment);
        Where.enter(Sample.Pid, Sample.Time);
        if (Options.CountsIps)
          Thread.addIp(Sample, Roles[Sample.Event], Where);
        else
          Thread.addBranches(Sample, Roles[Sample.Event], Where);
        if (Options.WithPlaces)
          Thread.addPlace(Sample, Roles[Sample.Event], Where);
      });
  for (StackFolder &Stacks : Thread.Stacks)
    if (Stacks.isFull())
      Shared.add(Stacks.take());
  return Malformed ? failDamaged(*Malformed, "a sample is malformed")
                   : Error::success();
}

void Folder::foldReady() {
  tbb::parallel_for_each(Ready, [&](HeldChunk &Held) {
    uint64_t Position = Held.position();
    if (Error Err = foldChunk(std::move(Held))) {
      Diagnostic Text = takeDiagnostic(std::move(Err));
      std::lock_guard Guard(DamageLock);
      if (!Damage || Position < Damage->first)
        Damage = {Position, std::move(Text)};
    }
  });
  for (const HeldChunk &Folded : Ready)
    MomentsOfChunk.erase(Folded.position());
  Ready.clear();
}

Error Folder::admit(Batch Scanned) {
  for (Chunk &Samples : Scanned.Chunks) {
    if (!Selection.admit(Samples))
      continue;
    MomentsOfChunk[Samples.Position] = Finder.find(Samples);
    if (Error Err = Waiting.add(std::move(Samples)))
      return Err;
  }
  Roles.clear();
  for (size_t Event = 0; Event < Input.Info.Events->size(); ++Event)
    Roles.push_back(roleOf(Input.Info, Event));
  History.advance(std::move(Scanned.Tasks), Scanned.Watermark);
  History.forgetBefore(std::min(Waiting.earliestTime(), Scanned.Watermark));
  Ready = Waiting.takeReady(Scanned.Watermark);
  return Error::success();
}

Error Folder::takeDamage() {
  if (!Damage || Options.Read.Salvage)
    return Error::success();
  return fail(Damage->second);
}

size_t Folder::countTraces() const {
  size_t Count = Shared.size();
  for (const SampleFolder &Thread : Threads)
    for (const StackFolder &Stacks : Thread.Stacks)
      Count += Stacks.size();
  return Count;
}

/// Gives \p Object the name of \p File, and its build id if that is known.
/// \p FilesOfName is the number of sampled files that had this name.
static void identify(const MappedFile &File, size_t FilesOfName,
                     const RecordingInfo &Info, ObjectCounts &Object) {
  StringRef Path = File.Name;
  Path.consume_back(" (deleted)");
  Object.Path = Path;
  Object.Id = File.Id;
  Object.HasBareAddresses = File.IsBare;
  auto Listed = Info.BuildIds.find(File.Name);
  if (!Object.Id.empty() || Listed == Info.BuildIds.end() ||
      Listed->second.size() != 1)
    return;
  // perf looks the id up by name, when the recording is over.
  Object.Id = *Listed->second.begin();
  Object.IsIdAssumed = FilesOfName > 1;
}

FoldedRecording Folder::finish() {
  FoldedRecording Result{.Info = std::move(Input.Info)};
  Result.SamplesOfEvent.resize(Roles.size());
  Result.EntriesOfEvent.resize(Roles.size());
  std::set<uint64_t> Moments;
  for (const SampleFolder &Thread : Threads) {
    Result.Totals += Thread.sumTotals();
    for (auto [Event, Count] : llvm::enumerate(Thread.SamplesOfEvent))
      Result.SamplesOfEvent[Event] += Count;
    for (auto [Event, Count] : llvm::enumerate(Thread.EntriesOfEvent))
      Result.EntriesOfEvent[Event] += Count;
    Result.SampleHash += Thread.SampleHash;
    Result.KernelSamples += Thread.KernelSamples;
    Moments.insert(Thread.Moments.begin(), Thread.Moments.end());
  }
  Result.Moments = std::min(Moments.size(), FoldedRecording::MaxMoments);

  tbb::parallel_for_each(Threads, [&](SampleFolder &Thread) {
    for (; !Thread.Stacks.empty(); Thread.Stacks.pop_back())
      Shared.add(Thread.Stacks.back().take());
  });
  CountsByObject Objects = Shared.take();
  for (const SampleFolder &Thread : Threads)
    Thread.addSitesTo(Objects);
  std::map<StringRef, size_t> FilesOfName;
  for (const auto &[Index, Object] : Objects)
    ++FilesOfName[History.file(Index).Name];
  for (auto &[Index, Object] : Objects) {
    const MappedFile &File = History.file(Index);
    // These are the samples of a text that come before its first mapping.
    if (File.IsBare && Result.Info.HasMappings) {
      Result.Totals.countAsUnmapped(Object.arrivals());
      continue;
    }
    identify(File, FilesOfName[File.Name], Result.Info, Object);
    Result.Objects.push_back(std::move(Object));
  }

  if (Damage)
    Result.Info.Warnings.push_back(
        {Damage->second.Message, "malformed samples are left out"});
  if (uint64_t Late = History.lateEvents())
    Result.Info.Warnings.push_back(
        {formatv("records of mappings or tasks that came too late: {0}", Late),
         "a few samples may have been counted without them"});
  return Result;
}

Expected<FoldedRecording> Folder::run() {
  for (bool IsLast = false; !IsLast;) {
    std::optional<Expected<Batch>> Scanned;
    tbb::parallel_invoke([&] { foldReady(); },
                         [&] { Scanned.emplace(Input.next()); });
    if (Error Err = takeDamage()) {
      llvm::consumeError(Scanned->takeError());
      return Err;
    }
    if (!*Scanned)
      return Scanned->takeError();
    IsLast = (*Scanned)->IsLast;
    if (Options.OnProgress && !(*Scanned)->Chunks.empty())
      if (Error Err =
              Options.OnProgress((*Scanned)->Chunks.back().Place.Offset))
        return Err;
    if (Options.OnSize)
      Options.OnSize(countTraces() + History.anonymousMappings());
    if (Error Err = admit(std::move(**Scanned)))
      return Err;
  }
  foldReady();
  if (Error Err = takeDamage())
    return Err;
  if (!Options.Pids.empty() && !Input.Info.HasPids)
    return fail(Setting::Pids +
                    " needs the process of each sample, which the text lacks",
                scriptRemedy());
  return finish();
}

Expected<FoldedRecording> foldRecording(StringRef Path,
                                        const FoldOptions &Options) {
  Expected<std::unique_ptr<Reader>> Input = Reader::open(Path, Options.Read);
  if (!Input)
    return Input.takeError();
  return Folder(**Input, Options).run();
}

} // namespace zbrs
