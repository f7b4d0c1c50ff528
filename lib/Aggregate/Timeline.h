//===- Timeline.h - Every process's address space through time ------------===//
//
// A sample needs only its process's address space at its time, and sums
// commute. So the rare task events are put in time order, and the samples never
// are.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_AGGREGATE_TIMELINE_H
#define ZBRS_LIB_AGGREGATE_TIMELINE_H

#include "AddressSpace.h"

#include "zbrs/PerfData/TaskEvent.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <deque>
#include <map>
#include <vector>

namespace zbrs {

class Timeline {
public:
  /// An address space, and the times from Begin to Last at which it holds.
  struct Span {
    const AddressSpace *Space;
    uint64_t Begin;
    uint64_t Last;
  };

  /// Takes in \p Events, and applies all that are due by \p Watermark.
  void advance(std::vector<TaskEvent> Events, uint64_t Watermark);

  /// Frees what no sample at or after \p Time can need.
  void forgetBefore(uint64_t Time);

  /// The result is valid until the timeline changes.
  Span find(uint32_t Pid, uint64_t Time) const;

  const MappedFile &file(ObjectIndex Object) const {
    return *Files[size_t(Object)];
  }

  /// How often anonymous code has been mapped. No record tells of its end.
  size_t anonymousMappings() const { return AnonymousMappings; }

  /// The number of events that came after their time had been declared over.
  uint64_t lateEvents() const { return LateEvents; }

private:
  struct Version {
    uint64_t Begin;
    AddressSpace Space;
  };

  struct Process {
    std::vector<Version> Versions;
    boost::unordered_flat_set<uint32_t> Threads;
    /// When the last thread exited, if it has.
    uint64_t End = UINT64_MAX;
  };

  struct Expiry {
    uint64_t Time;
    uint32_t Pid;
  };

  void apply(const TaskEvent &Event, const MapEvent &Map);
  void apply(const TaskEvent &Event, const ForkEvent &Fork);
  void apply(const TaskEvent &Event, const ExecEvent &);
  void apply(const TaskEvent &Event, const ExitEvent &);
  void start(const TaskEvent &Event, AddressSpace Space);
  void change(const TaskEvent &Event, AddressSpace Space);
  AddressSpace latest(uint32_t Pid) const;
  ObjectIndex intern(const MappedFile &File);

  boost::unordered_flat_map<uint32_t, Process> Processes;
  std::multimap<uint64_t, TaskEvent> Pending;
  /// When a version was superseded, and when a process ended, in time order.
  std::deque<Expiry> Superseded, Ended;
  std::map<MappedFile, ObjectIndex> IndexOfFile;
  std::vector<const MappedFile *> Files;
  AddressSpace Empty;
  uint64_t Applied = 0;
  uint64_t LateEvents = 0;
  size_t AnonymousMappings = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_TIMELINE_H
