//===- ProcessCensus.h - Finds the processes that left no counts ----------===//
//
// A process that is killed, or cannot reach the inbox, writes no profile, and
// its parent need not tell. So the CPU time of each process that maps the
// binary is polled, and set against the profiles that arrive.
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
  /// Watches the processes that have started since then, until \p IsOver.
  void observe(const std::atomic<bool> &IsOver);
  /// \p Writers are the processes that have left counts.
  void endRun(const std::set<pid_t> &Writers);

  /// Fails if much of the work on \p Binary has left no counts.
  Error check(StringRef Binary) const;

private:
  struct Process {
    pid_t OwnPid = 0; ///< In its own namespace; 0 until it maps the binary.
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
