//===- EventLayout.cpp - Fits the events of a plan to a target ------------===//

#include "EventLayout.h"

#include "Kernel.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

static bool allows(const std::vector<unsigned> &Cpus, unsigned Cpu) {
  return Cpus.empty() || llvm::is_contained(Cpus, Cpu);
}

/// Events that share a ring must agree on the clock and the trailer.
static PlannedEvent makeDummy(const perf_event_attr &Like,
                              const std::vector<unsigned> &Cpus) {
  perf_event_attr Attr{};
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = PERF_COUNT_SW_DUMMY;
  Attr.sample_period = 1;
  Attr.sample_type =
      Like.sample_type & (PERF_SAMPLE_IP | PERF_SAMPLE_ID |
                          PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
  Attr.exclude_kernel = Attr.exclude_hv = true;
  Attr.use_clockid = Like.use_clockid;
  Attr.clockid = Like.clockid;
  return {"dummy:u", Attr, Cpus};
}

static void addTracking(std::vector<PlannedEvent> &Events,
                        const std::vector<unsigned> &OnlineCpus,
                        bool MapsProcesses) {
  auto Found = llvm::find_if(Events, [&](const PlannedEvent &Event) {
    return !Event.IsPerCpuOnly && Event.Cpus == OnlineCpus;
  });
  perf_event_attr &Attr =
      Found != Events.end()
          ? Found->Attr
          : Events.emplace_back(makeDummy(Events[0].Attr, OnlineCpus)).Attr;
  Attr.mmap = Attr.mmap2 = Attr.build_id = MapsProcesses;
  Attr.comm = Attr.comm_exec = Attr.task = true;
}

static void copyScope(const perf_event_attr &From, perf_event_attr &To) {
  To.exclude_user = From.exclude_user;
  To.exclude_kernel = From.exclude_kernel;
  To.exclude_hv = From.exclude_hv;
  To.disabled = From.disabled;
  To.inherit = From.inherit;
  To.enable_on_exec = From.enable_on_exec;
}

Expected<std::vector<PlannedEvent>>
layOutEvents(const Plan &What, const Target &Targets,
             const std::vector<unsigned> &OnlineCpus) {
  for (unsigned Cpu : Targets.Cpus)
    if (!llvm::is_contained(OnlineCpus, Cpu))
      return failUsage(formatv("CPU {0} is not online", Cpu),
                       "'lscpu' lists the CPUs that " + Setting::Cpus +
                           " can name");
  bool HasTasks = !Targets.isPerCpu();
  std::vector<PlannedEvent> Events;
  for (const PlannedEvent &Planned : What.Events) {
    PlannedEvent Event = Planned;
    Event.IsPerCpuOnly &= HasTasks;
    Event.Cpus = OnlineCpus;
    llvm::erase_if(Event.Cpus, [&](unsigned Cpu) {
      return !allows(Planned.Cpus, Cpu) || !allows(Targets.Cpus, Cpu);
    });
    if (!Event.Cpus.empty())
      Events.push_back(std::move(Event));
  }
  if (Events.empty())
    return failUsage("none of the chosen CPUs has the event '" +
                         What.Events.front().Name + "'",
                     "give " + Setting::Cpus + " other CPUs, or leave it out");

  bool IsResampled = llvm::any_of(Events, [](const PlannedEvent &Event) {
    return Event.Counter.has_value();
  });
  addTracking(Events, OnlineCpus,
              !What.MapsKernel ||
                  llvm::any_of(Events, [](const PlannedEvent &Event) {
                    return !Event.Attr.exclude_user;
                  }));
  for (PlannedEvent &Event : Events) {
    perf_event_attr &Attr = Event.Attr;
    Attr.disabled = Attr.sample_id_all = true;
    Attr.inherit = HasTasks && !Event.IsPerCpuOnly;
    Attr.enable_on_exec =
        Attr.inherit && Targets.Scope == Target::Kind::Command;
    Attr.read_format = kernel::ReadFormat;
    Attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    if (Events.size() > 1 || IsResampled)
      Attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
    if (IsResampled)
      Attr.sample_type |= PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD;
    if (Event.Counter)
      copyScope(Attr, *Event.Counter);
  }
  return Events;
}

} // namespace zbrs
