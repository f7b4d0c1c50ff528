//===- RingRecordFilter.h - Passes the kernel's records on to the writer --===//
//
// On the way it fills in missing build ids, drops the samples of strangers, and
// learns which program has the most samples. What the kernel will not tell of
// processes that are running already, it makes up from /proc.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_RINGRECORDFILTER_H
#define ZBRS_LIB_COLLECT_RINGRECORDFILTER_H

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/PerfData/EventTable.h"
#include "zbrs/PerfData/Writer.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

namespace zbrs {

class RingRecordFilter {
public:
  /// What becomes of a sample of a task that was not described, and has not
  /// been seen to start or to exec. A process can join a cgroup at any time.
  enum class Strangers : uint8_t { Kept, Dropped, Described };

  RingRecordFilter(const EventTable &Events, Strangers Policy,
                   perf::Writer &Out)
      : Events(Events), Policy(Policy), Out(Out) {}

  /// Writes the threads and mappings of \p Pid, as of \p Time.
  void describeProcess(pid_t Pid, uint64_t Time = 0);
  /// Records must come in order of time.
  void add(const RecordView &Record);

  /// The path of the program in whose processes most samples fell.
  std::string busiestProgram() const;
  /// The processes that were seen to start, and still run.
  std::set<pid_t> survivors() const;

private:
  void addSample(const RecordView &Record);
  void addMapping(const RecordView &Record);
  void noteTask(const RecordView &Record);

  const EventTable &Events;
  Strangers Policy;
  perf::Writer &Out;
  proc::BuildIdReader BuildIds;
  std::unordered_set<uint32_t> LiveThreads;
  std::map<std::string, uint64_t> SamplesByProgram;
  /// Points into the above. Null from an exec until the next mapping.
  std::unordered_map<uint32_t, uint64_t *> SamplesByPid;
};

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_RINGRECORDFILTER_H
