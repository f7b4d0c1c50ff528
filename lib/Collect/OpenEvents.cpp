//===- OpenEvents.cpp - The descriptors of a recording --------------------===//

#include "OpenEvents.h"

#include "EventLayout.h"
#include "PeriodRange.h"

#include "zbrs/Collect/ProcFs.h"

#include "llvm/ADT/STLExtras.h"

#include <sys/resource.h>

namespace zbrs {

/// A workload has been forked by now, and keeps the limit that it was given.
static Error makeRoomForDescriptors(size_t Count) {
  constexpr size_t ForOtherFiles = 16;
  rlimit Limit{};
  ::getrlimit(RLIMIT_NOFILE, &Limit);
  Limit.rlim_cur = Limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &Limit);
  if (Count + ForOtherFiles <= Limit.rlim_max)
    return Error::success();
  return fail(formatv("recording takes {0} open files, one for each thread on "
                      "each CPU, but the limit is {1}",
                      Count + ForOtherFiles, Limit.rlim_max),
              "raise 'ulimit -Hn', or record the whole machine with " +
                  Setting::AllCpus);
}

/// Gives up the newest thing that \p Attr asks for and can do without.
static bool suitOlderKernel(perf_event_attr &Attr) {
  if (Attr.read_format & PERF_FORMAT_LOST) // Linux 6.0
    Attr.read_format &= ~uint64_t(PERF_FORMAT_LOST);
  else if (Attr.build_id) // Linux 5.12
    Attr.build_id = false;
  else
    return false;
  return true;
}

FileDescriptor OpenEvents::openOne(const perf_event_attr &Attr, pid_t Tid,
                                   unsigned Cpu) const {
  return Group ? openCgroupEvent(Attr, Group->descriptor(), int(Cpu))
               : openEvent(Attr, Tid, int(Cpu));
}

Error OpenEvents::openOnCpus(size_t Event, pid_t Tid) {
  PlannedEvent &Planned = Events[Event];
  for (unsigned Cpu : Planned.Cpus) {
    FileDescriptor File = openOne(Planned.Attr, Tid, Cpu);
    while (!File && errno == EINVAL && suitOlderKernel(Planned.Attr))
      File = openOne(Planned.Attr, Tid, Cpu);
    if (!File && errno == ESRCH)
      break; // The thread has ended.
    std::optional<uint64_t> Id =
        File ? kernel::eventId(File.get()) : std::nullopt;
    // The planner has tried the event itself (see perf_cgroup_connect).
    if (!Id && Group && (errno == ENOENT || errno == EBADF))
      return fail("the cgroup '" + Group->path() +
                      "' lacks the controller perf_event",
                  "if /proc/mounts has a hierarchy of version 1 with that "
                  "controller, name the cgroup in it; or use " +
                      Setting::AllCpus);
    if (!Id)
      return Explain(errno, Planned, Tid);
    Descriptors.push_back({std::move(File), Event, Tid, Cpu, *Id});
  }
  return Error::success();
}

/// The recording can do without these, and is then only less even.
void OpenEvents::openCompanions(size_t Event, pid_t Tid) {
  constexpr unsigned AnyCpu = -1;
  const PlannedEvent &Planned = Events[Event];
  if (!Planned.Counter)
    return;
  // One counter for all CPUs makes a fork cheaper than one for each.
  bool Follows = Planned.Attr.inherit && isTracking(Planned.Attr);
  for (unsigned Cpu : Follows ? std::vector{AnyCpu} : Planned.Cpus)
    if (FileDescriptor File = openOne(*Planned.Counter, Tid, Cpu))
      Counters.push_back({std::move(File), Event, Tid, Cpu, /*Id=*/0});

  // At a switch between two tasks that have just the same events, the kernel
  // has them swap (perf_event_context_sched_out). The root's event could so
  // end with a child, and then take no new period. With one event that its
  // children lack, a root never swaps.
  if (PeriodRange::suits(Planned)) {
    perf_event_attr Attr{.type = PERF_TYPE_SOFTWARE,
                         .config = PERF_COUNT_SW_DUMMY};
    Attr.disabled = Attr.exclude_kernel = Attr.exclude_hv = true;
    UninheritedEvents.push_back(openEvent(Attr, Tid));
  }
}

Error OpenEvents::openForThreads(const std::vector<pid_t> &Tids) {
  const std::vector<pid_t> Anyone{AnyThread};
  auto ThreadsOf = [&](const PlannedEvent &Event) -> auto & {
    return Event.Attr.inherit ? Tids : Anyone;
  };
  size_t Count = 0;
  for (const PlannedEvent &Event : Events)
    Count += ThreadsOf(Event).size() * Event.Cpus.size();
  if (Error Err = makeRoomForDescriptors(Count))
    return Err;

  Descriptors.clear();
  Counters.clear();
  UninheritedEvents.clear();
  for (size_t Event = 0; Event < Events.size(); ++Event)
    for (pid_t Tid : ThreadsOf(Events[Event]))
      if (Error Err = openOnCpus(Event, Tid))
        return Err;
  // These come last, so that it is they that lack a descriptor if any does.
  for (size_t Event = 0; Event < Events.size(); ++Event)
    for (pid_t Tid : ThreadsOf(Events[Event]))
      openCompanions(Event, Tid);
  return Error::success();
}

static std::vector<pid_t> listThreads(const std::vector<pid_t> &Pids) {
  std::vector<pid_t> Tids;
  for (pid_t Pid : Pids)
    llvm::append_range(Tids, proc::listThreads(Pid));
  llvm::sort(Tids);
  return Tids;
}

/// Nothing tells whether a thread born meanwhile has inherited the events. To
/// open them for it might count it twice, so it takes a fresh start.
Error OpenEvents::attach(const std::vector<pid_t> &Pids,
                         std::vector<Diagnostic> &Warnings) {
  constexpr unsigned MaxAttempts = 8;
  for (unsigned Attempt = 0; Attempt < MaxAttempts; ++Attempt) {
    std::vector<pid_t> Tids = listThreads(Pids);
    if (Error Err = openForThreads(Tids))
      return Err;
    if (std::ranges::includes(Tids, listThreads(Pids)))
      return Error::success();
  }
  Warnings.push_back(
      {"threads that started while the recorder was attaching "
       "may be missing",
       Setting::AllCpus + " misses none, and nor does recording a command"});
  return Error::success();
}

Error OpenEvents::open(const Target &Targets,
                       std::vector<Diagnostic> &Warnings) {
  Group = Targets.Group;
  if (Error Err = Targets.Scope == Target::Kind::Processes
                      ? attach(Targets.Pids, Warnings)
                      : openForThreads(Targets.Pids))
    return Err;
  if (llvm::none_of(Descriptors, [&](const Descriptor &Each) {
        return isTracking(Events[Each.Event].Attr);
      }))
    return fail(formatv("process {0} has ended", Targets.Pids.front()),
                "give " + Setting::Attach + " a process that is running");
  return Error::success();
}

void OpenEvents::addTo(Rings &Buffers) const {
  for (const Descriptor &Each : Descriptors)
    Buffers.add(Each.Cpu, Each.File.get(), isTracking(Events[Each.Event].Attr));
}

std::vector<perf::EventDescription> OpenEvents::describe() const {
  std::vector<perf::EventDescription> Descriptions;
  Descriptions.reserve(Events.size());
  for (const PlannedEvent &Event : Events)
    Descriptions.push_back({Event.Name, Event.Attr, {}});
  for (const Descriptor &Each : Descriptors)
    Descriptions[Each.Event].Ids.push_back(Each.Id);
  return Descriptions;
}

std::unordered_map<uint64_t, pid_t> OpenEvents::mapIdsToThreads() const {
  std::unordered_map<uint64_t, pid_t> Threads;
  for (const Descriptor &Each : Descriptors)
    Threads[Each.Id] = Each.Tid;
  return Threads;
}

bool OpenEvents::needFiltering() const {
  return llvm::any_of(Events, std::mem_fn(&PlannedEvent::IsPerCpuOnly));
}

Error OpenEvents::enable() const {
  // A dummy is last, and must be on before the samples that it explains.
  for (const Descriptor &Each :
       llvm::concat<const Descriptor>(llvm::reverse(Descriptors), Counters))
    if (!Events[Each.Event].Attr.enable_on_exec &&
        !kernel::setEnabled(Each.File.get(), true))
      return Explain(errno, Events[Each.Event], Each.Tid);
  return Error::success();
}

void OpenEvents::disable() const {
  for (const Descriptor &Each :
       llvm::concat<const Descriptor>(Counters, Descriptors))
    kernel::setEnabled(Each.File.get(), false);
}

void OpenEvents::setPeriods(size_t Event, pid_t Tid,
                            llvm::function_ref<uint64_t()> Draw) const {
  for (const Descriptor &Each : std::ranges::equal_range(
           Descriptors, std::pair(Event, Tid), {}, [](const Descriptor &Each) {
             return std::pair(Each.Event, Each.Tid);
           }))
    kernel::setPeriod(Each.File.get(), Draw());
}

uint64_t OpenEvents::takeMissed(size_t Event) {
  auto Sum = [&](const std::vector<Descriptor> &List) {
    uint64_t Count = 0;
    for (const Descriptor &Each : List)
      if (Each.Event == Event)
        Count += kernel::readCounters(Each.File.get()).Count;
    return Count;
  };
  auto Missed = int64_t(Sum(Counters) - Sum(Descriptors));
  return std::max<int64_t>(Missed - std::exchange(MissedByEvent[Event], Missed),
                           0);
}

uint64_t OpenEvents::readLost() const {
  uint64_t Lost = 0;
  for (const Descriptor &Each : Descriptors)
    Lost += kernel::readCounters(Each.File.get()).Lost;
  return Lost;
}

/// Returns the time for which the event ran, and for which it should have.
std::pair<uint64_t, uint64_t> OpenEvents::readTimes(size_t Event) const {
  const PlannedEvent &Planned = Events[Event];
  uint64_t Running = 0;
  uint64_t Due = 0;
  // A task's event counts as enabled on one CPU while the task is on another.
  // The time that it spent on a CPU shows in the dummy, which always runs.
  bool UsesDummy = Planned.Attr.inherit && isDummy(Events.back().Attr);
  std::map<pid_t, uint64_t> DueByThread;
  for (const Descriptor &Each : Descriptors) {
    if (UsesDummy && Each.Event == Events.size() - 1 &&
        llvm::is_contained(Planned.Cpus, Each.Cpu))
      Due += kernel::readCounters(Each.File.get()).TimeRunning;
    if (Each.Event != Event)
      continue;
    kernel::Counters Values = kernel::readCounters(Each.File.get());
    Running += Values.TimeRunning;
    if (!Planned.Attr.inherit) {
      Due += Values.TimeEnabled;
    } else if (!UsesDummy) {
      uint64_t &Least =
          DueByThread.try_emplace(Each.Tid, UINT64_MAX).first->second;
      Least = std::min(Least, Values.TimeEnabled);
    }
  }
  for (uint64_t Time : llvm::make_second_range(DueByThread))
    Due += Time;
  return {Running, Due};
}

std::vector<Diagnostic> OpenEvents::checkMultiplexing() const {
  std::vector<Diagnostic> Warnings;
  // The clock of a cgroup's events jumps, by seconds, if the first of them is
  // enabled while a task of the cgroup runs (perf_cgroup_event_enable).
  if (Group)
    return Warnings;
  for (auto [Index, Event] : llvm::enumerate(Events)) {
    if (Event.Attr.type == PERF_TYPE_SOFTWARE)
      continue; // It needs no counter.
    // Descriptors are switched one by one, so their times never quite agree.
    if (auto [Running, Due] = readTimes(Index); Running < Due - Due / 20)
      Warnings.push_back(
          {formatv("'{0}' was multiplexed, and sampled for only {1}% of the "
                   "time",
                   Event.Name, Running * 100 / Due),
           "stop other users of the PMU, such as perf or the NMI watchdog"});
  }
  return Warnings;
}

} // namespace zbrs
