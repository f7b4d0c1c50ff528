//===- TraceWriter.h - The recording of a traced workload -----------------===//
//
// Turns what a tracer sees into the records that the kernel would have sent.
// Times strictly increase, and a stack is always written under the mappings
// that its branches ran in.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_TRACEWRITER_H
#define ZBRS_LIB_SOFTSAMPLE_TRACEWRITER_H

#include "Tracee.h"

#include "zbrs/Collect/KnownMappings.h"
#include "zbrs/SoftSample/SoftSample.h"

#include <map>
#include <memory>

namespace zbrs {

class TraceWriter {
public:
  explicit TraceWriter(perf::Writer &Out) : Out(Out) {}

  /// \p Parent is a known thread, or else the task inherits no mappings.
  void fork(pid_t Tid, pid_t Pid, pid_t Parent);
  void exec(pid_t Pid);
  void exit(pid_t Tid);
  /// Adds a thread that was there before the recording.
  void attach(pid_t Tid, pid_t Pid);
  const proc::MemoryMap &updateMappings(pid_t Tid);

  /// Returns the stamp for all the stacks of one tick. They are much alike, and
  /// their one time keeps them together where a recording is split by time.
  perf::Stamp stampTick(pid_t Tid) { return stamp(Tasks.at(Tid)); }
  void addStack(pid_t Tid, perf::Stamp Tick,
                std::span<const perf::BranchEntry> OldestFirst);
  /// Returns the length that the thread's open stack then has.
  size_t addBranch(pid_t Tid, perf::BranchEntry Branch);
  /// Writes the thread's open stack, unless it is empty.
  void closeStack(pid_t Tid);

  /// Valid until the process execs, or its last thread exits.
  const ProcessMemory &memory(pid_t Tid) const;
  /// False for a 32-bit program, and for one whose memory is closed to us.
  bool canFollow(pid_t Tid) const;
  bool hasSiblings(pid_t Tid) const;

  /// Ends the round if it has grown long or old.
  Error checkpoint();
  SoftResult takeResult();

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

  perf::Stamp stamp(const Task &Thread);
  void writeStack(Task &Thread, perf::Stamp When);

  perf::Writer &Out;
  std::map<pid_t, Task> Tasks;
  std::map<std::string, uint64_t> BranchesByProgram;
  std::set<std::string> Unfollowed;
  SoftResult Result;
  uint64_t LastTime = 0;
  uint64_t LastRoundTime = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_TRACEWRITER_H
