//===- TraceWriter.h - The recording of a stepped workload ----------------===//
//
// Collects each thread's branches into a stack, and writes the stack before any
// new mapping, so that its addresses resolve to the code that ran.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_TRACEWRITER_H
#define ZBRS_LIB_SOFTSAMPLE_TRACEWRITER_H

#include "StackWriter.h"
#include "Tracee.h"

#include "zbrs/Collect/KnownMappings.h"
#include "zbrs/SoftSample/SoftSample.h"

#include <map>
#include <memory>

namespace zbrs {

class TraceWriter {
public:
  explicit TraceWriter(StackWriter &Out) : Out(Out) {}

  /// Adds a task, which inherits the mappings of \p Parent if that is known.
  void fork(pid_t Tid, pid_t Pid, pid_t Parent);
  void exec(pid_t Pid);
  void exit(pid_t Tid);
  void updateMappings(pid_t Tid);
  /// Appends \p Branch to the thread's open stack, and returns the new length.
  size_t addBranch(pid_t Tid, perf::BranchEntry Branch);
  /// Writes the thread's open stack, unless it is empty.
  void closeStack(pid_t Tid);

  /// Valid until the process execs, or its last thread exits.
  const ProcessMemory &memory(pid_t Tid) const;
  /// False for a 32-bit process, and for one whose memory cannot be read.
  bool canFollow(pid_t Tid) const;

private:
  struct Process {
    explicit Process(pid_t Tid);

    std::string Program;
    ProcessMemory Memory;
    proc::MemoryMap Map;
    KnownMappings Mappings;
    bool CanFollow;
  };

  struct Task {
    perf::TaskId Id;
    perf::TaskId Parent;
    std::shared_ptr<Process> Owner;
    std::vector<perf::BranchEntry> OldestFirst;
  };

  StackWriter &Out;
  std::map<pid_t, Task> Tasks;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_TRACEWRITER_H
