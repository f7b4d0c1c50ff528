//===- TraceWriter.cpp - The recording of a stepped workload --------------===//

#include "TraceWriter.h"

namespace zbrs {

TraceWriter::Process::Process(pid_t Tid)
    : Program(proc::readExecutable(Tid)), Memory(Tid),
      CanFollow(Memory.isReadable()) {}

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
  Out.addFork(New.Id, New.Parent);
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
  if (!Thread.Owner->CanFollow)
    Out.warnOfUnrecorded(Name);
  Out.addComm(Thread.Id, Name, /*IsExec=*/true);
  updateMappings(Pid);
}

void TraceWriter::exit(pid_t Tid) {
  closeStack(Tid);
  const Task &Thread = Tasks.at(Tid);
  Out.addExit(Thread.Id, Thread.Parent);
  Tasks.erase(Tid);
}

void TraceWriter::updateMappings(pid_t Tid) {
  const Task &Thread = Tasks.at(Tid);
  proc::MemoryMap &Map = Thread.Owner->Map;
  if (!Map.update(Tid))
    return;
  std::vector<proc::Mapping> Added =
      Thread.Owner->Mappings.update(Tid, Map.code());
  if (Added.empty())
    return;
  for (const auto &[OtherTid, Other] : Tasks)
    if (Other.Owner == Thread.Owner)
      closeStack(OtherTid);
  Out.addMappings(Thread.Id, Added);
}

size_t TraceWriter::addBranch(pid_t Tid, perf::BranchEntry Branch) {
  std::vector<perf::BranchEntry> &Stack = Tasks.at(Tid).OldestFirst;
  Stack.push_back(Branch);
  return Stack.size();
}

void TraceWriter::closeStack(pid_t Tid) {
  Task &Thread = Tasks.at(Tid);
  if (Thread.OldestFirst.empty())
    return;
  Out.addStacks(Thread.Id, Thread.Owner->Program, Thread.OldestFirst,
                SoftOptions::MaxDepth);
  Thread.OldestFirst.clear();
}

const ProcessMemory &TraceWriter::memory(pid_t Tid) const {
  return Tasks.at(Tid).Owner->Memory;
}

bool TraceWriter::canFollow(pid_t Tid) const {
  return Tasks.at(Tid).Owner->CanFollow;
}

} // namespace zbrs
