//===- Counters.cpp - Counts events in a process and its children ---------===//

#include "Counters.h"

#include "zbrs/Pmu/OpenEvent.h"

#include <unistd.h>

namespace zbrs {

void ProcessCounters::attach(std::span<const CounterGroup> Groups, pid_t Pid) {
  for (const CounterGroup &Group : Groups) {
    int Leader = -1;
    for (const PlannedEvent &Event : Group) {
      perf_event_attr Attr = Event.Attr;
      Attr.inherit = Attr.exclude_kernel = Attr.exclude_hv = true;
      Attr.disabled = Attr.enable_on_exec = Leader < 0;
      Attr.read_format =
          PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
      FileDescriptor File = openEvent(Attr, Pid, /*Cpu=*/-1, Leader);
      if (!File) {
        Refusal = errno;
        break;
      }
      if (Leader < 0)
        Leader = File.get();
      Open.emplace_back(&Event, std::move(File));
    }
  }
}

ProcessCounters::Counts ProcessCounters::read() const {
  Counts Result;
  for (const auto &[Event, File] : Open) {
    struct {
      uint64_t Count, Enabled, Running;
    } Value{};
    if (::read(File.get(), &Value, sizeof(Value)) <= 0 || !Value.Running)
      continue;
    // Scale multiplexed events up to the whole run. Do not scale on a hybrid
    // CPU, where an event also pauses while the task is on the other core type.
    double Scale =
        Event->Cpus.empty() ? double(Value.Enabled) / double(Value.Running) : 1;
    Result[Event->Name] = uint64_t(double(Value.Count) * Scale);
  }
  return Result;
}

} // namespace zbrs
