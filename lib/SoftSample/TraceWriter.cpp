//===- TraceWriter.cpp - The recording of a traced workload ---------------===//

#include "TraceWriter.h"

#include "llvm/ADT/STLExtras.h"

#include <chrono>

namespace zbrs {

perf::EventDescription describeSoftEvent(const SoftOptions &Options) {
  perf_event_attr Attr{};
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = PERF_COUNT_SW_TASK_CLOCK;
  Attr.sample_period = Options.EveryBranch ? 1 : Options.periodInNanoseconds();
  Attr.sample_type = perf::Writer::StackSampleType;
  Attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY |
                            PERF_SAMPLE_BRANCH_NO_FLAGS |
                            PERF_SAMPLE_BRANCH_NO_CYCLES;
  Attr.exclude_kernel = Attr.exclude_hv = Attr.inherit = true;
  Attr.mmap = Attr.mmap2 = Attr.build_id = true;
  Attr.comm = Attr.comm_exec = Attr.task = Attr.sample_id_all = true;
  Attr.use_clockid = true;
  Attr.clockid = CLOCK_MONOTONIC;
  return {"task-clock:u", Attr, {}};
}

static uint64_t now() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

TraceWriter::Process::Process(pid_t Tid)
    : Program(proc::readExecutable(Tid)), Memory(Tid),
      CanFollow(Memory.isReadable()) {}

perf::Stamp TraceWriter::stamp(const Task &Thread) {
  LastTime = std::max(LastTime + 1, now());
  return {Thread.Id, LastTime};
}

void TraceWriter::fork(pid_t Tid, pid_t Pid, pid_t Parent) {
  auto Known = Tasks.find(Parent);
  const Task *From = Known == Tasks.end() ? nullptr : &Known->second;
  Task New{{uint32_t(Pid), uint32_t(Tid)},
           From ? From->Id : perf::TaskId{uint32_t(Parent), uint32_t(Parent)}};
  if (From && From->Id.Pid == New.Id.Pid) {
    New.Owner = From->Owner;
  } else {
    New.Owner = std::make_shared<Process>(Tid);
    if (From) {
      New.Owner->Mappings = From->Owner->Mappings;
      New.Owner->CanFollow &= From->Owner->CanFollow;
    }
  }
  Out.addFork(stamp(New), New.Parent);
  Tasks[Tid] = std::move(New);
}

void TraceWriter::attach(pid_t Tid, pid_t Pid) {
  auto Sibling = llvm::find_if(Tasks, [&](const auto &Other) {
    return Other.second.Id.Pid == uint32_t(Pid);
  });
  Task New{{uint32_t(Pid), uint32_t(Tid)},
           {uint32_t(Pid), uint32_t(Pid)},
           Sibling == Tasks.end() ? std::make_shared<Process>(Tid)
                                  : Sibling->second.Owner};
  Out.addComm(stamp(New), proc::readStatus(Tid).Name, /*IsExec=*/false);
  Tasks[Tid] = std::move(New);
}

void TraceWriter::exec(pid_t Pid) {
  Task &Thread = Tasks[Pid];
  closeStack(Pid);
  Thread.Id = {uint32_t(Pid), uint32_t(Pid)};
  Thread.Owner = std::make_shared<Process>(Pid);
  if (std::optional<Registers> Regs = Tracee(Pid).registers())
    Thread.Owner->CanFollow &= runs64BitCode(*Regs);
  std::string Name = proc::readStatus(Pid).Name;
  if (!Thread.Owner->CanFollow && Unfollowed.insert(Name).second)
    Result.Warnings.push_back(
        {"'" + Name + "' ran, but was not recorded",
         "only 64-bit programs whose files you may read can be followed"});
  Out.addComm(stamp(Thread), Name, /*IsExec=*/true);
  updateMappings(Pid);
}

void TraceWriter::exit(pid_t Tid) {
  closeStack(Tid);
  const Task &Thread = Tasks.at(Tid);
  Out.addExit(stamp(Thread), Thread.Parent);
  Tasks.erase(Tid);
}

const proc::MemoryMap &TraceWriter::updateMappings(pid_t Tid) {
  const Task &Thread = Tasks.at(Tid);
  proc::MemoryMap &Map = Thread.Owner->Map;
  if (!Map.update(Tid))
    return Map;
  std::vector<proc::Mapping> Added =
      Thread.Owner->Mappings.update(Tid, Map.code());
  if (Added.empty())
    return Map;
  for (const auto &[OtherTid, Other] : Tasks)
    if (Other.Owner == Thread.Owner)
      closeStack(OtherTid);
  for (const proc::Mapping &Code : Added)
    Out.addMapping(stamp(Thread), Code.Map, Code.Protection, Code.Flags);
  return Map;
}

void TraceWriter::addStack(pid_t Tid, perf::Stamp Tick,
                           std::span<const perf::BranchEntry> OldestFirst) {
  Task &Thread = Tasks.at(Tid);
  Thread.OldestFirst.assign(OldestFirst.begin(), OldestFirst.end());
  writeStack(Thread, Tick);
}

size_t TraceWriter::addBranch(pid_t Tid, perf::BranchEntry Branch) {
  std::vector<perf::BranchEntry> &Stack = Tasks.at(Tid).OldestFirst;
  Stack.push_back(Branch);
  return Stack.size();
}

void TraceWriter::closeStack(pid_t Tid) {
  Task &Thread = Tasks.at(Tid);
  if (!Thread.OldestFirst.empty())
    writeStack(Thread, stamp(Thread));
}

void TraceWriter::writeStack(Task &Thread, perf::Stamp When) {
  std::vector<perf::BranchEntry> &Stack = Thread.OldestFirst;
  std::reverse(Stack.begin(), Stack.end());
  Out.addSample(When, Stack.front().To, Stack);
  if (!Out.isFull()) {
    Result.Branches += Stack.size();
    BranchesByProgram[Thread.Owner->Program] += Stack.size();
  }
  Stack.clear();
}

const ProcessMemory &TraceWriter::memory(pid_t Tid) const {
  return Tasks.at(Tid).Owner->Memory;
}

bool TraceWriter::canFollow(pid_t Tid) const {
  return Tasks.at(Tid).Owner->CanFollow;
}

bool TraceWriter::hasSiblings(pid_t Tid) const {
  return Tasks.at(Tid).Owner.use_count() > 1;
}

Error TraceWriter::checkpoint() {
  constexpr uint64_t MaxRoundSize = 256 << 10;
  constexpr uint64_t MaxRoundTime = 100'000'000;
  uint64_t Time = now();
  if (Out.heldSize() < MaxRoundSize && Time - LastRoundTime < MaxRoundTime)
    return Error::success();
  LastRoundTime = Time;
  return Out.finishRound();
}

SoftResult TraceWriter::takeResult() {
  auto Busiest = llvm::max_element(BranchesByProgram, llvm::less_second());
  if (Busiest != BranchesByProgram.end())
    Result.BusiestProgram = Busiest->first;
  return std::move(Result);
}

} // namespace zbrs
