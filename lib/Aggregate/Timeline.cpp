//===- Timeline.cpp - Every process's address space through time ----------===//

#include "Timeline.h"

#include "llvm/ADT/StringRef.h"

#include <algorithm>

namespace zbrs {

/// Samples can trail the last EXIT of their process by this many nanoseconds.
constexpr uint64_t ExitGrace = 1'000'000'000;

static bool isAnonymous(llvm::StringRef Name) {
  return Name.empty() || Name.starts_with("//anon") ||
         Name.starts_with("/anon_hugepage") || Name.starts_with("/dev/zero") ||
         Name.starts_with("[anon") || Name == "[heap]" ||
         Name.starts_with("[stack") || Name.contains("/libhugetlbfs.tmp.");
}

ObjectIndex Timeline::intern(const MappedFile &File) {
  if (isAnonymous(File.Name))
    return ObjectIndex::Anonymous;
  auto [Entry, IsNew] = IndexOfFile.emplace(File, ObjectIndex(Files.size()));
  if (IsNew)
    Files.push_back(&Entry->first);
  return Entry->second;
}

AddressSpace Timeline::latest(uint32_t Pid) const {
  return *find(Pid, UINT64_MAX).Space;
}

void Timeline::change(const TaskEvent &Event, AddressSpace Space) {
  std::vector<Version> &Versions = Processes[Event.Pid].Versions;
  if (!Versions.empty() && Versions.back().Begin >= Event.Time) {
    Versions.back().Space = std::move(Space);
    return;
  }
  if (!Versions.empty())
    Superseded.push_back({Event.Time, Event.Pid});
  Versions.push_back({Event.Time, std::move(Space)});
}

void Timeline::start(const TaskEvent &Event, AddressSpace Space) {
  change(Event, std::move(Space));
  Process &Started = Processes[Event.Pid];
  Started.Threads = {Event.Pid};
  Started.End = UINT64_MAX;
}

void Timeline::apply(const TaskEvent &Event, const MapEvent &Map) {
  Mapping Added{raw(Map.Start), raw(Map.Start) + Map.Size, raw(Map.Offset),
                intern(Map.File)};
  // No offset in a file may be taken for one of FileOffset's markers.
  if (Added.Offset > INT64_MAX)
    Added.Object = ObjectIndex::Anonymous;
  if (Event.Pid == KernelPid)
    return change(Event, latest(KernelPid).overwritten(Added));
  AnonymousMappings += Added.Object == ObjectIndex::Anonymous;
  AddressSpace Space = latest(Event.Pid).withMapping(Added);
  auto Known = Processes.find(Event.Pid);
  if (Known == Processes.end() || Known->second.End != UINT64_MAX)
    start(Event, std::move(Space));
  else
    change(Event, std::move(Space));
}

void Timeline::apply(const TaskEvent &Event, const ForkEvent &Fork) {
  if (Fork.ParentPid != Event.Pid) {
    start(Event, Fork.IsSynthesized ? Empty : latest(Fork.ParentPid));
    return;
  }
  if (!Processes.contains(Event.Pid))
    start(Event, Empty);
  Processes[Event.Pid].Threads.insert(Event.Tid);
}

void Timeline::apply(const TaskEvent &Event, const ExecEvent &) {
  start(Event, Empty);
}

void Timeline::apply(const TaskEvent &Event, const ExitEvent &) {
  auto Known = Processes.find(Event.Pid);
  if (Known == Processes.end())
    return;
  Process &Exiting = Known->second;
  if (Exiting.Threads.erase(Event.Tid) && Exiting.Threads.empty()) {
    Exiting.End = Event.Time;
    Ended.push_back({Event.Time, Event.Pid});
  }
}

void Timeline::advance(std::vector<TaskEvent> Events, uint64_t Watermark) {
  for (TaskEvent &Event : Events) {
    LateEvents += Event.Time != 0 && Event.Time < Applied;
    // Equal times stay in the order of the stream.
    Pending.emplace_hint(Pending.end(), Event.Time, std::move(Event));
  }
  while (!Pending.empty() && Pending.begin()->first <= Watermark) {
    TaskEvent Event = std::move(Pending.extract(Pending.begin()).mapped());
    std::visit([&](const auto &Change) { apply(Event, Change); }, Event.Change);
  }
  Applied = Watermark;
}

/// The first of \p Versions that begins after \p Time.
static auto firstAfter(auto &Versions, uint64_t Time) {
  return std::partition_point(
      Versions.begin(), Versions.end(),
      [=](const auto &Version) { return Version.Begin <= Time; });
}

void Timeline::forgetBefore(uint64_t Time) {
  for (; !Superseded.empty() && Superseded.front().Time <= Time;
       Superseded.pop_front())
    if (auto Known = Processes.find(Superseded.front().Pid);
        Known != Processes.end()) {
      std::vector<Version> &Versions = Known->second.Versions;
      if (auto Next = firstAfter(Versions, Time); Next != Versions.begin())
        Versions.erase(Versions.begin(), Next - 1);
    }
  if (Time <= ExitGrace)
    return;
  for (; !Ended.empty() && Ended.front().Time < Time - ExitGrace;
       Ended.pop_front())
    if (auto Known = Processes.find(Ended.front().Pid);
        Known != Processes.end() && Known->second.End == Ended.front().Time)
      Processes.erase(Known);
}

Timeline::Span Timeline::find(uint32_t Pid, uint64_t Time) const {
  auto Known = Processes.find(Pid);
  if (Known == Processes.end())
    return {&Empty, 0, UINT64_MAX};
  const std::vector<Version> &Versions = Known->second.Versions;
  auto Next = firstAfter(Versions, Time);
  uint64_t Last = Next == Versions.end() ? UINT64_MAX : Next->Begin - 1;
  if (Next == Versions.begin())
    return {&Empty, 0, Last};
  return {&Next[-1].Space, Next[-1].Begin, Last};
}

} // namespace zbrs
