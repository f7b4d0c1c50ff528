//===- Collector.cpp - Records with the kernel's perf events --------------===//

#include "zbrs/Collect/Collector.h"
#include "zbrs/Collect/Workload.h"

#include "EventLayout.h"
#include "LossTally.h"
#include "OpenEvents.h"
#include "RecordQueue.h"
#include "RingRecordFilter.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

/// This bounds what a kill can lose, and what a reader of a pipe must hold.
constexpr std::chrono::milliseconds LongestRound(100);

struct Collector::State {
  State(Target Targets, OpenEvents Events)
      : Targets(std::move(Targets)), Events(std::move(Events)) {}

  void transcribe();

  Target Targets;
  OpenEvents Events;
  Rings Buffers;
  EventTable Table;
  RecordQueue Queue{Table};
  LossTally Losses;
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
  for (const perf::EventDescription &Event : describe())
    if (Error Err = Self->Table.add(bytesOf(std::span(&Event.Attr, 1)),
                                    bytesOf(std::span(Event.Ids))))
      return Err;
  Self->Events.addTo(Self->Buffers);
  return Self->Buffers.map(Options.RingPages);
}

std::vector<perf::EventDescription> Collector::describe() const {
  return Self->Events.describe();
}

Error Collector::start(perf::Writer &Out) {
  Self->Out = &Out;
  Self->Scribe = std::make_unique<RingRecordFilter>(
      Self->Table, Self->Events.needFiltering(), Out);
  // In this order, a mapping made meanwhile is seen twice rather than never.
  if (Error Err = Self->Events.enable())
    return Err;
  const Target &Targets = Self->Targets;
  if (Targets.Scope != Target::Kind::Command) {
    for (pid_t Pid : Targets.Scope == Target::Kind::Machine
                         ? proc::listProcesses()
                         : Targets.Pids) {
      Self->Scribe->describeProcess(Pid);
      Self->Buffers.drain(Self->Queue.intake());
    }
  }
  return Out.finishRound();
}

void Collector::State::transcribe() {
  Buffers.drain(Queue.intake());
  Queue.release([&](const RecordView &Record) {
    if (Out->isFull())
      return;
    Losses.observe(Record);
    Scribe->add(Record);
  });
}

Expected<Collected> Collector::run(Monitor &Watch,
                                   const std::function<bool()> &IsOver) {
  perf::Writer &Out = *Self->Out;
  Watch.start();
  while (!IsOver() && !Self->Buffers.haveHungUp() &&
         Watch.mayGoOn(Out, Self->Losses.lost())) {
    Self->Buffers.wait(std::min(LongestRound, Watch.timeLeft()));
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
  llvm::append_range(Result.Warnings, Self->Events.checkMultiplexing());
  if (Self->Targets.Scope == Target::Kind::Command && IsOver())
    if (std::set<pid_t> Pids = Self->Scribe->survivors(); !Pids.empty())
      Result.Warnings.push_back(describeSurvivors({Pids.begin(), Pids.end()}));
  return Result;
}

} // namespace zbrs
