//===- ProcessCensus.cpp - Finds the processes that left no counts --------===//

#include "ProcessCensus.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Support/Failure.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <ctime>
#include <thread>

namespace zbrs {

constexpr std::chrono::duration<double> CensusInterval(0.02);

static double readProcessSeconds(pid_t Pid) {
  clockid_t Clock;
  timespec Time{};
  if (::clock_getcpuclockid(Pid, &Clock) == 0)
    ::clock_gettime(Clock, &Time);
  return double(Time.tv_sec) + double(Time.tv_nsec) / 1e9;
}

/// Returns the id of \p Pid in its own pid namespace, or 0 if it has gone.
static pid_t readOwnPid(pid_t Pid) {
  auto Status =
      llvm::MemoryBuffer::getFileAsStream("/proc/" + Twine(Pid) + "/status");
  if (!Status)
    return 0;
  StringRef Pids =
      (*Status)->getBuffer().split("\nNSpid:").second.split('\n').first;
  pid_t Own = 0;
  return Pids.rsplit('\t').second.getAsInteger(10, Own) ? Pid : Own;
}

void ProcessCensus::beginRun(const std::string &File) {
  llvm::sys::fs::UniqueID Id{};
  Inode = llvm::sys::fs::getUniqueID(File, Id) ? 0 : Id.getFile();
  std::vector<pid_t> Running = proc::listProcesses();
  Earlier = {Running.begin(), Running.end()};
  Seen.clear();
}

void ProcessCensus::observeProcess(pid_t Pid) {
  Process &Known = Seen[Pid];
  double Seconds = readProcessSeconds(Pid);
  if (Seconds <= Known.Seconds)
    return;
  double Added = Seconds - std::exchange(Known.Seconds, Seconds);
  // Reread the mappings at every poll, since exec and dlopen change them.
  if (llvm::none_of(proc::readCodeMappings(Pid),
                    [&](const proc::Mapping &Code) {
                      return Inode && Code.Map.File.Inode == Inode;
                    }))
    return;
  Known.SecondsWithBinary += Added;
  if (!Known.OwnPid)
    Known.OwnPid = readOwnPid(Pid);
}

void ProcessCensus::observe(const std::atomic<bool> &IsOver) {
  for (; !IsOver; std::this_thread::sleep_for(CensusInterval))
    for (pid_t Pid : proc::listProcesses())
      if (!Earlier.contains(Pid))
        observeProcess(Pid);
}

void ProcessCensus::endRun(const std::set<pid_t> &Writers) {
  // Polling misses half an interval of each process's CPU time, on average.
  CountedSeconds += double(Writers.size()) * CensusInterval.count() / 2;
  for (const auto &[Pid, Each] : Seen) {
    if (Writers.contains(Each.OwnPid)) {
      CountedSeconds += Each.SecondsWithBinary;
    } else if (Each.OwnPid) {
      LostSeconds += Each.SecondsWithBinary;
      ++LostProcesses;
    }
  }
}

Error ProcessCensus::check(StringRef Binary) const {
  // Tolerate small losses, such as start-up or a helper that only waits.
  constexpr double LeastSeconds = 0.05, LeastShare = 0.2;
  double Total = LostSeconds + CountedSeconds;
  if (LostSeconds < LeastSeconds || LostSeconds < LeastShare * Total)
    return Error::success();
  return fail(
      formatv("{0:N} process{1} with {2:P0} of the CPU time of '{3}' left no "
              "counts",
              LostProcesses, LostProcesses == 1 ? "" : "es",
              LostSeconds / Total, Binary),
      "each must exit before the command does, and see TMPDIR: it must not be "
      "killed, or end by exec, or be in a chroot\nor take samples, with "
      "another " +
          Setting::Source);
}

} // namespace zbrs
