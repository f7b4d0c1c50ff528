//===- ProcFs.h - What /proc says about a task ----------------------------===//
//
// A task can vanish at any moment. That is no error: the answer is then empty.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_COLLECT_PROCFS_H
#define ZBRS_COLLECT_PROCFS_H

#include "zbrs/PerfData/TaskEvent.h"
#include "zbrs/Support/LLVM.h"

#include <chrono>
#include <map>
#include <optional>
#include <sys/types.h>
#include <vector>

namespace zbrs::proc {

/// Returns "/proc/<Tid>/<Entry>".
std::string path(pid_t Tid, const Twine &Entry);

struct TaskStatus {
  std::string Name;
  pid_t Pid = 0;
  pid_t ParentPid = 0;
  pid_t TracerPid = 0;
  uint64_t CaughtSignals = 0;
  uint64_t PendingSignals = 0; ///< For this thread alone.
  uint64_t SharedSignals = 0;  ///< Pending for its process.
  uint64_t Sleeps = 0;
  bool HasMemory = false; ///< A kernel thread has none.
  bool IsDead = true;
  bool IsRunnable = false; ///< It is on a CPU, or waits for one.

  bool catches(int Signal) const { return CaughtSignals >> (Signal - 1) & 1; }
  bool hasPending(int Signal) const {
    return PendingSignals >> (Signal - 1) & 1;
  }
  bool mayReceive(int Signal) const {
    return (PendingSignals | SharedSignals) >> (Signal - 1) & 1;
  }
};

TaskStatus readStatus(pid_t Tid);

std::vector<pid_t> listProcesses();
std::vector<pid_t> listThreads(pid_t Pid);
/// Returns \p Roots and their descendants, each once.
std::vector<pid_t> listTrees(std::vector<pid_t> Roots);

bool exists(pid_t Tid);

/// Whether the thread sleeps in exec, or has just woken up.
bool mayBeInExec(pid_t Tid);

/// The id that the kernel has last given to a task.
pid_t readLastTaskId();

/// Cheaper to read than TaskStatus.
struct TaskStat {
  std::string Name;
  bool IsDead = true;
  bool IsEnding = true;
  bool IsRunnable = false;
  pid_t ParentPid = 0;
  uint64_t Threads = 0;
  uint64_t MappedSize = 0;
  // An exec changes these.
  uint64_t EndCode = 0;
  uint64_t StartStack = 0;
};

TaskStat readStat(pid_t Tid);

/// Whether every thread of the process has. The first can end before the
/// others.
inline bool hasEnded(pid_t Pid) {
  TaskStat Stat = readStat(Pid);
  return Stat.IsDead && Stat.Threads <= 1;
}

/// While the thread runs, these lag by up to one scheduler tick.
struct SchedStat {
  std::chrono::nanoseconds Ran{};
  std::chrono::nanoseconds Waited{}; ///< For a CPU.
  int64_t Slices = 0;                ///< How often it has been given a CPU.
};

std::optional<SchedStat> readSchedStat(pid_t Tid);

/// The path of the program that the task runs.
std::string readExecutable(pid_t Tid);

/// Returns the entry of the auxiliary vector that has \p Type, such as
/// AT_ENTRY.
std::optional<uint64_t> readAuxiliary(pid_t Tid, uint64_t Type);

struct Mapping {
  MapEvent Map; ///< Named as the kernel's records would; has no build id.
  uint32_t Protection;
  uint32_t Flags;

  uint64_t start() const { return raw(Map.Start); }
  uint64_t end() const { return start() + Map.Size; }
};

/// A line of /proc/PID/maps.
struct Area {
  uint64_t Start, End, Offset, Device, Inode;
  uint32_t Protection;
  bool IsShared;
  StringRef Name;
};

/// All the mappings of a process, in order of address.
class MemoryMap {
public:
  MemoryMap() = default;
  MemoryMap(const MemoryMap &) = delete;

  /// Reads them again, and returns whether they have changed.
  bool update(pid_t Tid);
  const std::vector<Area> &areas() const { return Areas; }
  /// Text that the program has moved to anonymous memory, as for huge pages,
  /// counts as a mapping of its file.
  std::vector<Mapping> code() const;

private:
  void findMovedText(pid_t Tid);

  std::string Text, Program;
  std::vector<Area> MovedText;
  std::vector<Area> Areas;
};

/// Returns the executable mappings, in order of address.
std::vector<Mapping> readCodeMappings(pid_t Tid);

/// Returns the names under which the file behind \p Map may be found from here,
/// whatever mount namespace the task has. Any may lead to another file.
std::array<std::string, 4> listFilePaths(pid_t Tid, const MapEvent &Map);

/// Reads each version of a file only once.
class BuildIdReader {
public:
  /// Returns the build id of the file behind \p Map, and never that of another
  /// file which has since taken its name.
  BuildId read(pid_t Tid, const MapEvent &Map);

private:
  /// By device, inode and time of the last change.
  std::map<std::tuple<dev_t, ino_t, time_t, long>, BuildId> Known;
};

} // namespace zbrs::proc

#endif // ZBRS_COLLECT_PROCFS_H
