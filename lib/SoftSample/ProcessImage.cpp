//===- ProcessImage.cpp - What a sampled process has mapped ---------------===//

#include "ProcessImage.h"

#include "llvm/ADT/Hashing.h"

#include <sys/mman.h>

namespace zbrs {

ProcessImage::~ProcessImage() {
  if (Current)
    Out.addExit({Pid, Pid},
                {uint32_t(Stat.ParentPid), uint32_t(Stat.ParentPid)});
}

/// Device mappings must not be read, since reading a register can change it.
static bool mayBeDevice(StringRef Name) {
  if (Name.consume_front("/dev/"))
    return !Name.starts_with("zero") && !Name.starts_with("shm/") &&
           !Name.starts_with("hugepages/");
  return Name.starts_with("/sys/") || Name.starts_with("/proc/") ||
         Name.starts_with("anon_inode:");
}

lookahead::Region ProcessImage::describe(const proc::Area &Each) const {
  lookahead::Region Result{.Start = Each.Start,
                           .End = Each.End,
                           .IsWritable = bool(Each.Protection & PROT_WRITE),
                           .IsExecutable = bool(Each.Protection & PROT_EXEC),
                           .IsShared = Each.IsShared};
  if (!Each.Inode)
    return Result;
  Result.IsStable = !Result.IsWritable && !Each.IsShared;
  // Share the interpreter's cache between processes only for code (data is
  // relocated), and only with a build id (an inode number can be reused).
  llvm::hash_code Contents = llvm::hash_combine(Serial, Each.Start, Each.Name);
  if (auto Id = IdByInode.find(Each.Inode);
      Result.IsExecutable && Id != IdByInode.end() && !Id->second.empty())
    Contents = llvm::hash_value(asText(Id->second.bytes()));
  Result.CacheBias = llvm::hash_combine(Each.Device, Each.Inode, Contents) +
                     Each.Offset - Each.Start;
  return Result;
}

/// Returns the start addresses of mappings that share a file page with another.
static std::set<uint64_t> findAliases(std::span<const proc::Area> Areas) {
  std::vector<const proc::Area *> OfFiles;
  for (const proc::Area &Each : Areas)
    if (Each.Inode)
      OfFiles.push_back(&Each);
  std::ranges::sort(OfFiles, {}, [](const proc::Area *Each) {
    return std::tie(Each->Device, Each->Inode, Each->Offset);
  });
  auto EndOf = [](const proc::Area *Each) {
    return Each->Offset + (Each->End - Each->Start);
  };
  std::set<uint64_t> Aliases;
  const proc::Area *Furthest = nullptr;
  for (const proc::Area *Each : OfFiles) {
    bool IsSameFile = Furthest && Furthest->Device == Each->Device &&
                      Furthest->Inode == Each->Inode;
    if (IsSameFile && Each->Offset < EndOf(Furthest))
      Aliases.insert({Furthest->Start, Each->Start});
    if (!IsSameFile || EndOf(Each) > EndOf(Furthest))
      Furthest = Each;
  }
  return Aliases;
}

void ProcessImage::refresh(perf::TaskId Task) {
  auto Tid = pid_t(Task.Tid);
  Time Before = readClock(CLOCK_THREAD_CPUTIME_ID);
  bool HasChanged = Map.update(Tid);
  ReadCost = readClock(CLOCK_THREAD_CPUTIME_ID) - Before;
  ReadAt = readClock();
  if (!HasChanged && Current)
    return;

  std::vector<proc::Mapping> AllCode = Map.code();
  std::vector<proc::Mapping> Added = Written.update(Tid, AllCode);
  Out.addMappings(Task, Added);
  for (const proc::Mapping &Code : Added)
    IdByInode[Code.Map.File.Inode] = Code.Map.File.Id;
  Snapshot Next{Current ? Current->Program : proc::readExecutable(Tid)};
  for (proc::Mapping &Code : AllCode) {
    Code.Map.File.Id = IdByInode[Code.Map.File.Inode];
    if (Seen && Seen->concerns(Code.Map.File))
      Next.Tracked.push_back(std::move(Code.Map));
  }
  std::set<uint64_t> Aliases = findAliases(Map.areas());
  for (const proc::Area &Each : Map.areas())
    if ((Each.Protection & PROT_READ) && !mayBeDevice(Each.Name)) {
      lookahead::Region &Region = Next.Regions.emplace_back(describe(Each));
      Region.IsWritable &= !(Each.IsShared && Aliases.contains(Each.Start));
    }
  Current = std::make_shared<Snapshot>(std::move(Next));
}

std::shared_ptr<const ProcessImage::Snapshot>
ProcessImage::prepare(const RunningThread &Thread) {
  constexpr size_t MaxNamed = 4096;
  static std::atomic<uint64_t> LastSerial;
  std::lock_guard Guard(Lock);
  perf::TaskId Task{Pid, uint32_t(Thread.Tid)};
  bool HasExeced = !Current || Thread.Stat.StartStack != Stat.StartStack ||
                   Thread.Stat.EndCode != Stat.EndCode;
  if (HasExeced) {
    Current.reset();
    Written = {};
    IdByInode.clear();
    Serial = ++LastSerial;
    NamedThreads = {pid_t(Pid)};
    Out.addComm({Pid, Pid}, proc::readStat(pid_t(Pid)).Name, /*IsExec=*/true);
  }
  if (NamedThreads.size() > MaxNamed)
    NamedThreads.clear();
  if (NamedThreads.insert(Thread.Tid).second)
    Out.addComm(Task, Thread.Stat.Name, /*IsExec=*/false);

  bool MayHaveChanged = IsDoubted || Thread.Stat.MappedSize != Stat.MappedSize;
  if (HasExeced ||
      readClock() - ReadAt > ReadCost * (MayHaveChanged ? 20 : 200)) {
    IsDoubted = false;
    Stat = Thread.Stat;
    refresh(Task);
  }
  return Current;
}

} // namespace zbrs
