//===- OpenEvents.h - The descriptors of a recording ----------------------===//
//
// The kernel maps no ring for an inherited event that spans CPUs. So each event
// is opened for each thread on each CPU, and new tasks write to the descriptors
// of their ancestor.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_OPENEVENTS_H
#define ZBRS_LIB_COLLECT_OPENEVENTS_H

#include "Rings.h"

#include "zbrs/Collect/Collector.h"
#include "zbrs/PerfData/Writer.h"

#include <unordered_map>

namespace zbrs {

class OpenEvents {
public:
  /// \p Events are from layOutEvents().
  OpenEvents(std::vector<PlannedEvent> Events, OpenFailureHandler Explain)
      : Events(std::move(Events)), Explain(std::move(Explain)) {}

  Error open(const Target &Targets, std::vector<Diagnostic> &Warnings);
  void addTo(Rings &Buffers) const;
  std::vector<perf::EventDescription> describe() const;
  std::span<const PlannedEvent> planned() const { return Events; }
  /// Gives the thread that each descriptor's event was opened on.
  std::unordered_map<uint64_t, pid_t> mapIdsToThreads() const;
  /// Whether some event samples more tasks than the target's.
  bool needFiltering() const;

  /// Enables the events that do not wait for an exec.
  Error enable() const;
  void disable() const;
  /// Gives \p Event on thread \p Tid a period from \p Draw on each CPU.
  void setPeriods(size_t Event, pid_t Tid,
                  llvm::function_ref<uint64_t()> Draw) const;

  /// How many more events the Counter of \p Event has counted than the event
  /// itself, since the last call.
  uint64_t takeMissed(size_t Event);

  /// How many records the kernel has dropped, or 0 before Linux 6.0.
  uint64_t readLost() const;
  /// Names the events that had to take turns on the PMU.
  std::vector<Diagnostic> checkMultiplexing() const;

private:
  static constexpr pid_t AnyThread = -1;

  struct Descriptor {
    FileDescriptor File;
    size_t Event;
    pid_t Tid;
    unsigned Cpu;
    uint64_t Id;
  };

  FileDescriptor openOne(const perf_event_attr &Attr, pid_t Tid,
                         unsigned Cpu) const;
  Error openForThreads(const std::vector<pid_t> &Tids);
  Error openOnCpus(size_t Event, pid_t Tid);
  void openCompanions(size_t Event, pid_t Tid);
  Error attach(const std::vector<pid_t> &Pids,
               std::vector<Diagnostic> &Warnings);
  std::pair<uint64_t, uint64_t> readTimes(size_t Event) const;

  std::vector<PlannedEvent> Events;
  OpenFailureHandler Explain;
  const Cgroup *Group = nullptr;
  /// In order of event, and then of thread.
  std::vector<Descriptor> Descriptors;
  /// These have no ring, and no id.
  std::vector<Descriptor> Counters;
  std::vector<FileDescriptor> UninheritedEvents;
  std::map<size_t, int64_t> MissedByEvent;
};

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_OPENEVENTS_H
