//===- RingRecordFilter.cpp - Passes the kernel's records on to the writer ===//

#include "RingRecordFilter.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {
namespace {

/// A PERF_RECORD_MMAP2, up to the name.
struct MappingRecord {
  struct ByInode {
    uint64_t Device;
    uint64_t Inode;
    uint64_t Generation;
  };
  struct ByBuildId {
    uint8_t Size;
    std::array<uint8_t, 3> Reserved;
    std::array<uint8_t, BuildId::MaxSize> Id;
  };

  perf_event_header Header;
  perf::TaskId Task;
  RuntimeAddress Start;
  uint64_t Size;
  FileOffset Offset;
  ByBuildId Identity; ///< Or ByInode, as the header says.
  uint32_t Protection;
  uint32_t Flags;
};

} // namespace

void RingRecordFilter::describeProcess(pid_t Pid, uint64_t Time) {
  auto Process = uint32_t(Pid);
  std::vector<proc::Mapping> Mappings;
  pid_t Witness = Pid; // A leader that has exited shows no mappings.
  for (pid_t Tid : proc::listThreads(Pid)) {
    proc::TaskStatus Status = proc::readStatus(Tid);
    perf::Stamp At{{Process, uint32_t(Tid)}, Time};
    uint32_t Parent = Tid == Pid ? Status.ParentPid : Pid;
    Out.addFork(At, {Parent, Parent}, /*IsSynthesized=*/true);
    Out.addComm(At, Status.Name, /*IsExec=*/false);
    LiveThreads.insert(Tid);
    if (Mappings.empty())
      Mappings = proc::readCodeMappings(Witness = Tid);
  }
  for (proc::Mapping &Code : Mappings) {
    Code.Map.File.Id = BuildIds.read(Witness, Code.Map);
    Out.addMapping({{Process, Process}, Time}, Code.Map, Code.Protection,
                   Code.Flags);
  }
  if (std::string Program = proc::readExecutable(Witness); !Program.empty())
    SamplesByPid[Process] = &SamplesByProgram[Program];
}

void RingRecordFilter::addSample(const RecordView &Record) {
  // All events of a recording agree on having an identifier.
  ByteCursor Fields(Record.Data);
  Fields.skip(offsetInSample(Events[0], PERF_SAMPLE_TID));
  auto Task = Fields.read<perf::TaskId>();
  if (Policy == Strangers::Dropped && !LiveThreads.contains(Task.Tid))
    return;
  // The entry keeps a process that has no mappings from being read again.
  if (Policy == Strangers::Described &&
      SamplesByPid.try_emplace(Task.Pid).second)
    describeProcess(pid_t(Task.Pid), Events.timeOf(Record).value_or(0));
  Out.addRecord(Record.Data);
  if (auto Known = SamplesByPid.find(Task.Pid);
      Known != SamplesByPid.end() && Known->second)
    ++*Known->second;
}

void RingRecordFilter::addMapping(const RecordView &Record) {
  ByteCursor Cursor(Record.Data);
  auto Map = Cursor.read<MappingRecord>();
  StringRef Name = Cursor.readPadded(Cursor.rest().size());
  // An exec maps the program before its loader.
  if (auto Known = SamplesByPid.find(Map.Task.Pid);
      Known != SamplesByPid.end() && !Known->second)
    Known->second = &SamplesByProgram[Name.str()];

  // Kernels before 5.12 give no build id, and later ones give none if it is not
  // in the page cache. In the record itself it survives a pipe and a kill.
  BuildId Id;
  if (Map.Header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
    Id = BuildId(Bytes(Map.Identity.Id).first(Map.Identity.Size));
  } else {
    uint64_t Inode = std::bit_cast<MappingRecord::ByInode>(Map.Identity).Inode;
    Id = BuildIds.read(pid_t(Map.Task.Pid),
                       {Map.Start, Map.Size, Map.Offset, {Name.str(), Inode}});
  }
  if (Id.empty())
    return Out.addRecord(Record.Data);
  Map.Header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
  Map.Identity = {uint8_t(Id.bytes().size())};
  llvm::copy(Id.bytes(), Map.Identity.Id.begin());
  std::vector<uint8_t> Completed(Record.Data.begin(), Record.Data.end());
  std::memcpy(Completed.data(), &Map, sizeof(Map));
  Out.addBuildId(
      Map.Task,
      {Map.Start, Map.Size, Map.Offset, {Name.str(), /*Inode=*/0, Id}});
  Out.addRecord(Completed);
}

void RingRecordFilter::noteTask(const RecordView &Record) {
  ByteCursor Body(Record.body());
  if (Record.Header.type == PERF_RECORD_COMM) {
    auto Task = Body.read<perf::TaskId>();
    if (Record.Header.misc & PERF_RECORD_MISC_COMM_EXEC) {
      LiveThreads.insert(Task.Tid);
      SamplesByPid[Task.Pid] = nullptr;
    }
    return;
  }
  auto [Pid, ParentPid, Tid] = Body.read<std::array<uint32_t, 3>>();
  if (Record.Header.type == PERF_RECORD_EXIT) {
    LiveThreads.erase(Tid);
    // Any threads that remain have the process described anew.
    if (Policy == Strangers::Described && Tid == Pid)
      SamplesByPid.erase(Pid);
    return;
  }
  LiveThreads.insert(Tid);
  if (auto Parent = SamplesByPid.find(ParentPid); Parent != SamplesByPid.end())
    SamplesByPid.insert_or_assign(Pid, Parent->second);
  else
    SamplesByPid.erase(Pid);
}

void RingRecordFilter::add(const RecordView &Record) {
  switch (Record.Header.type) {
  case PERF_RECORD_SAMPLE:
    return addSample(Record);
  case PERF_RECORD_MMAP2:
    if (!(Record.Header.misc & PERF_RECORD_MISC_MMAP_DATA))
      return addMapping(Record);
    break;
  case PERF_RECORD_COMM:
  case PERF_RECORD_FORK:
  case PERF_RECORD_EXIT:
    noteTask(Record);
    break;
  case PERF_RECORD_LOST:
    // The records of mappings may be among the lost.
    if (Policy == Strangers::Described)
      SamplesByPid.clear();
    break;
  default:
    break;
  }
  Out.addRecord(Record.Data);
}

std::set<pid_t> RingRecordFilter::survivors() const {
  std::set<pid_t> Pids;
  // The record of an exit may have been lost. A zombie has no executable.
  for (uint32_t Tid : LiveThreads)
    if (pid_t Pid = proc::readStatus(pid_t(Tid)).Pid;
        Pid && !proc::readExecutable(pid_t(Tid)).empty())
      Pids.insert(Pid);
  return Pids;
}

std::string RingRecordFilter::busiestProgram() const {
  auto Busiest = llvm::max_element(SamplesByProgram, llvm::less_second());
  return Busiest != SamplesByProgram.end() && Busiest->second ? Busiest->first
                                                              : "";
}

} // namespace zbrs
