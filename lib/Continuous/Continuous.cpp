//===- Continuous.cpp - Records a service into a directory of counts ------===//

#include "zbrs/Continuous/Continuous.h"

#include "BinaryKeeper.h"
#include "Status.h"

#include "zbrs/Aggregate/Fold.h"
#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Counts/CountsFile.h"
#include "zbrs/Support/SignalRelay.h"

#include <tbb/task_arena.h>

#include <cmath>
#include <malloc.h>
#include <poll.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace zbrs {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

/// An interval ends early at this many traces, which bounds the memory.
constexpr size_t MaxTraces = 400'000;

namespace {

class ContinuousRecorder {
public:
  ContinuousRecorder(RecordOptions Recording, const ContinuousOptions &Options,
                     const JobHooks &Hooks)
      : Recording(std::move(Recording)), Options(Options), Hooks(Hooks) {}

  Error run();

private:
  milliseconds elapsed() const {
    return std::chrono::floor<milliseconds>(std::chrono::steady_clock::now() -
                                            Start);
  }
  bool isOver() const;
  void warn(const Diagnostic &Warning);
  void publishStatus(uint64_t MoreSamples = 0);
  Error setUp();
  Expected<FoldedRecording> fold(const FileDescriptor &Pipe);
  void add(FoldedRecording Folded);
  Error recordFor(milliseconds Duration);
  Error recordCgroupFor(milliseconds Duration);
  Error recordInterval();
  Error writeInterval(WallTime Began);

  RecordOptions Recording;
  const ContinuousOptions &Options;
  const JobHooks &Hooks;
  std::chrono::steady_clock::time_point Start =
      std::chrono::steady_clock::now();
  milliseconds End = Recording.Duration.value_or(milliseconds::max());
  CountsDirectory Directory{Options};
  BinaryKeeper Binaries{Directory};
  /// What makes each count stand for BranchesPerCount.
  uint64_t Scale = 1;

  /// It is renewed each day, as the branches of old builds would fill it up.
  std::optional<Novelty> Seen;
  milliseconds SeenSince{};

  CountSet Interval;
  uint64_t SampleHash = 0;
  std::atomic<bool> IsFull = false;
  /// Earlier intervals, which could not be written.
  CountSet Unwritten;

  RecorderStatus Status;
  milliseconds LastStatus{};
  std::string LastStep;
  /// The warnings of this interval and of the last, which are not repeated.
  std::set<std::string> Warned, WarnedBefore;
};

} // namespace

bool ContinuousRecorder::isOver() const {
  return pendingInterrupt() || elapsed() >= End ||
         (Recording.Targets.Scope == Target::Kind::Processes &&
          Recording.Targets.Pids.empty());
}

void ContinuousRecorder::warn(const Diagnostic &Warning) {
  if (Warned.insert(Warning.Message).second &&
      !WarnedBefore.contains(Warning.Message))
    Hooks.OnWarning(Warning);
}

/// \p MoreSamples are those of the recording that is under way.
void ContinuousRecorder::publishStatus(uint64_t MoreSamples) {
  LastStatus = elapsed();
  RecorderStatus Now = Status;
  Now.Samples += MoreSamples;
  if (Error Err = writeStatus(Now, Options))
    warn(takeDiagnostic(std::move(Err)));
}

/// Finds now what would otherwise fail only once the service is up.
Error ContinuousRecorder::setUp() {
  Expected<Plan> Planned = planRecord(Recording);
  if (!Planned)
    return Planned.takeError();
  if (traitsOf(Planned->Source).IsSoftware) {
    if (Error Err = checkSoftSource())
      return Err;
  } else {
    Scale = std::max(
        std::llround(Planned->estimateBranchesPerEntry() / BranchesPerCount),
        1LL);
  }
  Recording.Wanted.Source = Planned->Source;
  if (!Recording.RingPages) {
    // Samples are few, and the rings count as the recorder's memory.
    constexpr size_t AllRings = 16 << 20, Smallest = 64 << 10,
                     Largest = 1 << 20;
    size_t Each = std::bit_floor(AllRings / ::sysconf(_SC_NPROCESSORS_ONLN));
    Recording.RingPages = std::clamp(Each, Smallest, Largest) / ::getpagesize();
  }
  if (Recording.Targets.Scope == Target::Kind::Cgroup)
    if (Error Err = Cgroup::find(Options.CgroupName).takeError())
      return Err;
  if (Error Err = Directory.open())
    return Err;
  if (Error Err = Directory.checkKind(Planned->Source == SourceKind::Ip))
    return Err;
  Status.Kept = Directory.prune();
  Status.HasTarget = Recording.Targets.Scope != Target::Kind::Cgroup;
  // A full disk may have room again by the end of the interval.
  if (Options.StatusFile.empty())
    publishStatus();
  else if (Error Err = writeStatus(Status, Options))
    return Err;
  Hooks.OnStep("source: " + Planned->describe());
  llvm::for_each(Planned->Warnings, Hooks.OnWarning);
  return Error::success();
}

Expected<FoldedRecording> ContinuousRecorder::fold(const FileDescriptor &Pipe) {
  FoldOptions Folding{
      .Read = {.MaxMappings = UINT64_MAX, .BatchSize = 1 << 20},
      .CountsIps = Recording.Wanted.Source == SourceKind::Ip,
      .OnSize = [this, Earlier = Interval.size()](size_t Traces) {
        if (Earlier + Traces >= MaxTraces)
          IsFull = true;
      }};
  // The machine's other cores are the service's.
  return tbb::task_arena(1).execute(
      [&] { return foldRecording(Pipe.path(), Folding); });
}

void ContinuousRecorder::add(FoldedRecording Folded) {
  Status.LostRecords += Folded.Info.LostRecords;
  SampleHash += Folded.SampleHash;
  // Without a build id, no later step could tell one release from the next.
  Stats &Totals = Folded.Totals;
  std::erase_if(Folded.Objects, [&](const ObjectCounts &Object) {
    constexpr uint64_t NotablePart = 20;
    if (Object.hasCertainId())
      return false;
    uint64_t Arrivals = Object.arrivals();
    Totals.countAsUnmapped(Arrivals);
    if ((Object.Path.starts_with('/') || isKernelName(Object.Path)) &&
        Arrivals > Totals.Entries / NotablePart)
      warn({"'" + Object.Path +
                "' is left out, as no build id can be read from it",
            "link it with -Wl,--build-id, and let the recorder read the file"});
    return true;
  });
  CountSet Counts =
      takeCounts(Folded, Recording.Wanted.Source == SourceKind::Ip);
  Counts.scale(Scale);
  Interval.add(std::move(Counts));
}

Error ContinuousRecorder::recordFor(milliseconds Duration) {
  constexpr milliseconds StatusInterval = 15s;
  const Cgroup *Group = Recording.Targets.Group;
  RecordHooks Watching{
      .OnStatus =
          [&](const RecordingStatus &Now) {
            if (elapsed() - LastStatus >= StatusInterval)
              publishStatus(Now.Samples);
          },
      .OnMapping = [&](pid_t Tid,
                       const MapEvent &Map) { Binaries.notice(Tid, Map); },
      .ShouldEnd = [&] { return IsFull || (Group && Group->isGone()); }};
  Recording.Duration = Duration;
  std::optional<Expected<RecordResult>> Recorded;
  std::optional<Expected<FoldedRecording>> Folded;
  if (Error Err = recordThroughPipe(
          [&](const std::string &Pipe) {
            Recording.Output = Pipe;
            Recorded = record(Recording, Watching);
          },
          [&](const FileDescriptor &Pipe) { Folded = fold(Pipe); }))
    return Err;
  if (!*Recorded) {
    llvm::consumeError(Folded->takeError());
    return Recorded->takeError();
  }
  if (!*Folded)
    return Folded->takeError();
  Status.Samples += (*Recorded)->Samples;
  for (const Diagnostic &Warning : (*Recorded)->Warnings)
    warn(Warning);
  add(std::move(**Folded));
  return Error::success();
}

/// Returns early if the cgroup goes, and after a short wait if there is none.
Error ContinuousRecorder::recordCgroupFor(milliseconds Duration) {
  milliseconds Before = elapsed();
  Expected<std::optional<Cgroup>> Found = Cgroup::find(Options.CgroupName);
  if (!Found)
    return Found.takeError();
  std::optional<Cgroup> &Group = *Found;
  std::string Step =
      Group ? "recording the cgroup '" + Group->path() + "'"
            : "waiting for the cgroup '" + Options.CgroupName + "'";
  if (std::exchange(LastStep, Step) != Step) {
    Hooks.OnStep(Step);
    Status.HasTarget = Group.has_value();
    publishStatus();
  }
  if (!Group) {
    // The search can take milliseconds on a host with many cgroups.
    milliseconds Wait =
        std::clamp<milliseconds>(500 * (elapsed() - Before), 200ms, 2s);
    ::poll(nullptr, 0, int(std::min(Wait, Duration).count()));
    return Error::success();
  }
  Recording.Targets.Group = &*Group;
  Error Err = recordFor(Duration);
  Recording.Targets.Group = nullptr;
  if (!Group->isGone())
    return Err;
  llvm::consumeError(std::move(Err));
  return Error::success();
}

Error ContinuousRecorder::recordInterval() {
  milliseconds Deadline =
      elapsed() + std::min(Options.Interval, End - elapsed());
  if (!Seen || elapsed() - SeenSince > 24h) {
    SeenSince = elapsed();
    Recording.Seen = &Seen.emplace();
  }
  Target &Targets = Recording.Targets;
  for (milliseconds Left;
       !isOver() && !IsFull && (Left = Deadline - elapsed()) > 0ms;) {
    if (Error Err = Targets.Scope == Target::Kind::Cgroup
                        ? recordCgroupFor(Left)
                        : recordFor(Left))
      return Err;
    std::erase_if(Targets.Pids, proc::hasEnded);
  }
  return Error::success();
}

/// Writes the interval that \p Began, with any that are still unwritten.
Error ContinuousRecorder::writeInterval(WallTime Began) {
  IsFull = false;
  CountSet Counts = std::exchange(Interval, {});
  if (Counts.Totals.Counted) {
    utsname System{};
    ::uname(&System);
    RecordingId Id = identifyRecording(Counts, std::exchange(SampleHash, 0));
    Counts.Recordings = {Id};
    Counts.Origins[Id] = {System.nodename, Began, readWallTime()};
    if (Unwritten.size() + Counts.size() > 2 * MaxTraces)
      Status.LostIntervals += std::exchange(Unwritten, {}).Recordings.size();
    Unwritten.add(std::move(Counts));
  }
  if (Unwritten.Recordings.empty())
    return Error::success();
  Expected<std::string> Path = Directory.write(Unwritten);
  ++(Path ? Status.Writes : Status.FailedWrites);
  if (!Path)
    return Path.takeError();
  Hooks.OnStep(
      formatv("wrote '{0}' (samples: {1:N})", *Path, Unwritten.Totals.Samples));
  for (const Diagnostic &Warning : Binaries.keep(std::exchange(Unwritten, {})))
    warn(Warning);
  return Error::success();
}

Error ContinuousRecorder::run() {
  SignalRelay Relay(SignalRelay::Policy::EndJob);
  if (Error Err = setUp())
    return Err;
  while (true) {
    WallTime Began = readWallTime();
    Error Recorded = recordInterval();
    Error Written = writeInterval(Began);
    Status.Kept = Directory.prune();
    publishStatus();
    if (Recorded || isOver())
      return llvm::joinErrors(std::move(Recorded), std::move(Written));
    if (Written) {
      Diagnostic Cause = takeDiagnostic(std::move(Written));
      Hooks.OnWarning({Cause.Message,
                       Cause.Note + "\nthe counts will go into the next file"});
    }
    WarnedBefore = std::exchange(Warned, {});
    ::malloc_trim(0);
  }
}

Error recordContinuously(RecordOptions Recording,
                         const ContinuousOptions &Options,
                         const JobHooks &Hooks) {
  assert(Recording.Wanted.IsContinuous && Recording.Command.empty());
  return ContinuousRecorder(std::move(Recording), Options, Hooks).run();
}

} // namespace zbrs
