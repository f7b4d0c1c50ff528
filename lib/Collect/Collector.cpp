//===- Collector.cpp - Records with the kernel's perf events --------------===//

#include "zbrs/Collect/Collector.h"
#include "zbrs/Collect/Workload.h"

#include "EventLayout.h"
#include "KernelLayout.h"
#include "LossTally.h"
#include "OpenEvents.h"
#include "PeriodDrawer.h"
#include "RecordQueue.h"
#include "RingRecordFilter.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

/// This bounds what a kill can lose, and what a reader of a pipe must hold.
constexpr milliseconds LongestRound = 100ms;

struct Collector::State {
  State(Target Targets, OpenEvents Events)
      : Targets(std::move(Targets)), Events(std::move(Events)) {}

  void resample();
  void transcribe();
  milliseconds chooseWait() const;

  Target Targets;
  OpenEvents Events;
  Rings Buffers;
  EventTable Table;
  std::vector<uint8_t> Drained;
  Resampler Weights{Events.planned(), Table};
  TaskLengths OwnLengths;
  TaskLengths *Lengths = &OwnLengths;
  std::optional<PeriodDrawer> Periods;
  /// When a task last started or was throttled.
  Clock::time_point LastChange = Clock::now();
  /// What it last took to read the counters and to set the periods.
  Clock::duration SteeringTime{};
  RecordQueue Queue{Table};
  LossTally Losses;
  std::optional<KernelLayout> Kernel;
  perf::Writer *Out = nullptr;
  std::unique_ptr<RingRecordFilter> Scribe;
  std::vector<Diagnostic> Warnings;
};

Collector::Collector() = default;
Collector::~Collector() = default;

/// Takes a thread's id for its process, and each process only once.
static Error resolveProcesses(std::vector<pid_t> &Pids) {
  for (pid_t &Pid : Pids) {
    pid_t Process = proc::readStatus(Pid).Pid;
    if (!Process)
      return fail(formatv("there is no process {0}", Pid),
                  "'pidof PROGRAM' prints the ids that " + Setting::Attach +
                      " takes");
    Pid = Process;
  }
  llvm::sort(Pids);
  Pids.erase(llvm::unique(Pids), Pids.end());
  return Error::success();
}

template <typename T> static Bytes bytesOf(std::span<const T> Values) {
  return {reinterpret_cast<const uint8_t *>(Values.data()),
          Values.size_bytes()};
}

Error Collector::open(const Plan &What, const CollectorOptions &Options) {
  Target Targets = Options.Targets;
  if (Targets.Scope == Target::Kind::Processes) {
    if (Error Err = resolveProcesses(Targets.Pids))
      return Err;
    Targets.Pids = proc::listTrees(std::move(Targets.Pids));
  }
  auto Events = layOutEvents(What, Targets, Options.OnlineCpus);
  if (!Events)
    return Events.takeError();
  Self = std::make_unique<State>(
      Targets, OpenEvents(std::move(*Events), Options.Explain));
  if (Error Err = Self->Events.open(Targets, Self->Warnings))
    return Err;
  if (What.MapsKernel)
    if (Error Err = KernelLayout::read(Options.Sysroot).moveInto(Self->Kernel))
      return Err;
  for (const perf::EventDescription &Event : describe())
    if (Error Err = Self->Table.add(bytesOf(std::span(&Event.Attr, 1)),
                                    bytesOf(std::span(Event.Ids))))
      return Err;
  if (Options.Lengths)
    Self->Lengths = Options.Lengths;
  Self->Periods.emplace(Self->Events, *Self->Lengths, Self->Weights).draw();
  Self->Events.addTo(Self->Buffers);
  return Self->Buffers.map(Options.RingPages);
}

std::vector<perf::EventDescription> Collector::describe() const {
  return Self->Events.describe();
}

Error Collector::start(perf::Writer &Out) {
  Self->Out = &Out;
  const Target &Targets = Self->Targets;
  bool MapsProcesses =
      llvm::any_of(Self->Events.planned(),
                   [](const PlannedEvent &Event) { return Event.Attr.mmap; });
  using enum RingRecordFilter::Strangers;
  Self->Scribe = std::make_unique<RingRecordFilter>(
      Self->Table,
      Self->Events.needFiltering()          ? Dropped
      : Targets.isPerCpu() && MapsProcesses ? Described
                                            : Kept,
      Out);
  // In this order, a mapping made meanwhile is seen twice rather than never.
  if (Error Err = Self->Events.enable())
    return Err;
  if (Self->Kernel)
    Self->Kernel->describe(Out);
  if (Targets.Scope != Target::Kind::Command && MapsProcesses) {
    for (pid_t Pid : Targets.Group        ? Targets.Group->listProcesses()
                     : Targets.isPerCpu() ? proc::listProcesses()
                                          : Targets.Pids) {
      Self->Scribe->describeProcess(Pid);
      Self->resample();
    }
  }
  return Out.finishRound();
}

/// Moves the records from the rings to the queue.
void Collector::State::resample() {
  Drained.clear();
  Buffers.drain(Drained);
  SteeringTime = {};
  auto Timed = [&](auto Steer) {
    Clock::time_point Start = Clock::now();
    Steer();
    SteeringTime += Clock::now() - Start;
  };
  auto [Samples, HasChanged] = Weights.add(
      Drained,
      [&](size_t Event) {
        uint64_t Missed = 0;
        Timed([&] { Missed = Events.takeMissed(Event); });
        return Missed;
      },
      Queue.intake());
  Lengths->addSamples(Samples);
  forEachRecord(Drained,
                [&, &HasChanged = HasChanged](const RecordView &Record) {
                  HasChanged |= Periods->observe(Record);
                });
  Timed([&] { Periods->draw(); });
  if (HasChanged)
    LastChange = Clock::now();
}

/// Rounds are short while tasks start, so that few share a period, and while
/// the kernel throttles, so that missed events go to the samples next to them.
milliseconds Collector::State::chooseWait() const {
  constexpr unsigned TimePerSteering = 20;
  // Each round polls the modules.
  milliseconds Shortest = Kernel ? 20ms : 1ms;
  return std::clamp(
      std::chrono::ceil<milliseconds>(std::max((Clock::now() - LastChange) / 4,
                                               TimePerSteering * SteeringTime)),
      Shortest, LongestRound);
}

void Collector::State::transcribe() {
  uint64_t Earlier = Queue.latestTime();
  resample();
  Queue.release([&](const RecordView &Record) {
    if (Out->isFull())
      return;
    Losses.observe(Record);
    Scribe->add(Record);
  });
  if (Kernel)
    Kernel->update(*Out, Earlier, Queue.latestTime());
}

Expected<Collected> Collector::run(Monitor &Watch,
                                   const std::function<bool()> &IsOver) {
  perf::Writer &Out = *Self->Out;
  Watch.start();
  while (!IsOver() && !Self->Buffers.haveHungUp() &&
         Watch.mayGoOn(Out, Self->Losses.lost())) {
    Self->Buffers.wait(std::min(Self->chooseWait(), Watch.timeLeft()));
    Self->transcribe();
    if (Error Err = Out.finishRound())
      return Err;
  }
  Self->Events.disable();
  Self->transcribe();
  Self->transcribe(); // For the records that had to wait a pass.
  // Some kernels count samples as lost although their ring had room.
  if (Self->Buffers.endedFull() && !Out.isFull())
    if (uint64_t Lost = Self->Losses.settle(Self->Events.readLost()))
      Out.addLoss(Self->Queue.latestTime(), Lost);

  Collected Result{Self->Scribe->busiestProgram(), std::move(Self->Warnings)};
  Self->Losses.report(Out.samples(), Self->Buffers.pages(), Result.Warnings);
  // The user can do nothing about a default, and the weights are still right.
  if (llvm::any_of(Self->Events.planned(), [](const PlannedEvent &Event) {
        return !isDummy(Event.Attr) && !Event.HasDefaultRate;
      }))
    Self->Losses.reportThrottling(Result.Warnings);
  llvm::append_range(Result.Warnings, Self->Events.checkMultiplexing());
  if (Self->Targets.Scope == Target::Kind::Command && IsOver())
    if (std::set<pid_t> Pids = Self->Scribe->survivors(); !Pids.empty())
      Result.Warnings.push_back(describeSurvivors({Pids.begin(), Pids.end()}));
  return Result;
}

} // namespace zbrs
