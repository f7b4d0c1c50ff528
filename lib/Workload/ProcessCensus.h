//===- ProcessCensus.h - Finds the processes that left no counts ----------===//
//
// A process that is killed, or cannot reach the profile directory, writes no
// profile, and its parent may not report that. So the CPU time of each process
// that maps the binary is polled, and compared with the profiles that arrive.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_WORKLOAD_PROCESSCENSUS_H
#define ZBRS_LIB_WORKLOAD_PROCESSCENSUS_H

#include "zbrs/Support/LLVM.h"

#include <atomic>
#include <map>
#include <set>
#include <sys/types.h>

namespace zbrs {

class ProcessCensus {
public:
  /// \p File is the instrumented binary. Call this before each run.
  void beginRun(const std::string &File);
  /// Polls the processes started since beginRun(), until \p IsOver is set.
  void observe(const std::atomic<bool> &IsOver);
  /// \p Writers are the processes that wrote a profile during the run.
  void endRun(const std::set<pid_t> &Writers);

  /// Fails if much of \p Binary's CPU time was in processes with no profile.
  Error check(StringRef Binary) const;

private:
  struct Process {
    pid_t OwnPid = 0; ///< Namespace-local pid; 0 until it maps the binary.
    double Seconds = 0;
    double SecondsWithBinary = 0;
  };

  void observeProcess(pid_t Pid);

  uint64_t Inode = 0;
  std::set<pid_t> Earlier;
  std::map<pid_t, Process> Seen;
  double CountedSeconds = 0;
  double LostSeconds = 0;
  uint64_t LostProcesses = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_PROCESSCENSUS_H
