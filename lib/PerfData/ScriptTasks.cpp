//===- ScriptTasks.cpp - Which address space a sample in text is of -------===//

#include "ScriptTasks.h"

#include "zbrs/PerfData/Reader.h"

namespace zbrs {

void ScriptTasks::claim(uint32_t Pid, const MapEvent &Map) {
  uint64_t Start = raw(Map.Start);
  Claim Added{Start + Map.Size, Pid, Claim::Kind::Sole, Map.File.Name,
              Start - raw(Map.Offset)};
  auto Next = Claims.upper_bound(Start);
  if (Next != Claims.begin() && std::prev(Next)->second.End > Start)
    --Next;
  for (; Next != Claims.end() && Next->first < Added.End;
       Next = Claims.erase(Next)) {
    const Claim &Old = Next->second;
    bool IsAlike = Old.File == Added.File && Old.Bias == Added.Bias;
    Added.Type = std::max(Added.Type, Old.Type);
    if (Old.Pid != Pid)
      Added.Type = std::max(Added.Type, IsAlike ? Claim::Kind::Shared
                                                : Claim::Kind::Contested);
    Start = std::min(Start, Next->first);
    Added.End = std::max(Added.End, Old.End);
  }
  Claims.emplace_hint(Next, Start, std::move(Added));
}

const ScriptTasks::Claim *ScriptTasks::claimAt(RuntimeAddress Address) const {
  auto Next = Claims.upper_bound(raw(Address));
  if (Next == Claims.begin() || std::prev(Next)->second.End <= raw(Address))
    return nullptr;
  return &std::prev(Next)->second;
}

void ScriptTasks::addMapping(TaskLine Line, uint64_t Time) {
  HasMappings = true;
  for (const auto &[Pid, Pages] : std::exchange(Bare, {}))
    Events.push_back({Time, Pid, Pid, ExecEvent{}});
  if (!Line.Change)
    return;
  if (Line.Pid != KernelPid) {
    ProcessOfThread[Line.Tid] = ProcessOfThread[Line.Pid] = Line.Pid;
    ++MappingCounts[Line.Pid];
    claim(Line.Pid, std::get<MapEvent>(*Line.Change));
  }
  Events.push_back({Time, Line.Pid, Line.Tid, std::move(*Line.Change)});
}

void ScriptTasks::addTask(TaskLine Line, uint64_t Time) {
  HasTasks = true;
  ProcessOfThread[Line.Tid] = Line.Pid;
  if (!Line.Change)
    return;
  Bare.erase(Line.Pid);
  Events.push_back({Time, Line.Pid, Line.Tid, std::move(*Line.Change)});
}

Error ScriptTasks::borrow(uint32_t Pid, const SampleHead &Head,
                          std::span<const SpelledBranch> Branches,
                          uint64_t Time) {
  const Claim *Best = Head.Ip ? claimAt(*Head.Ip) : nullptr;
  for (const SpelledBranch &Branch : Branches) {
    if (Best && Best->Type == Claim::Kind::Sole)
      break;
    for (RuntimeAddress End : {Branch.Entry.From, Branch.Entry.To})
      if (const Claim *At = claimAt(End);
          At && (!Best || At->Type < Best->Type))
        Best = At;
  }
  if (!Best)
    return Error::success();
  if (Best->Type == Claim::Kind::Contested)
    return fail("several programs ran at these addresses, and the text does "
                "not say which this sample is of",
                scriptRemedy());
  Revision Latest{Best->Pid, MappingCounts[Best->Pid]};
  if (std::exchange(Borrowed[Pid], Latest) != Latest && Best->Pid != Pid)
    Events.push_back({Time, Pid, Pid, ForkEvent{Best->Pid}});
  return Error::success();
}

/// Maps the page of \p Address to \p File, or all memory if that has no name.
void ScriptTasks::mapBare(uint32_t Pid, RuntimeAddress Address, StringRef File,
                          uint64_t Time) {
  constexpr uint64_t PageSize = 4096, UserSize = uint64_t(1) << 63;
  if (isKernel(Address) || !raw(Address) || File == "[unknown]")
    return;
  uint64_t Size = File.empty() ? UserSize : PageSize;
  uint64_t Start = raw(Address) & -Size;
  auto [Page, IsNew] = Bare[Pid].try_emplace(Start);
  if (!IsNew && Page->second == File)
    return;
  Page->second = File;
  MappedFile Named{.Name = (File.empty() ? NamelessFile : File).str(),
                   .IsBare = true};
  Events.push_back({Time, Pid, Pid,
                    MapEvent{RuntimeAddress(Start), Size, FileOffset(Start),
                             std::move(Named)}});
}

Expected<uint32_t> ScriptTasks::place(const SampleHead &Head,
                                      std::span<const SpelledBranch> Branches,
                                      uint64_t Time) {
  uint32_t Pid = Head.Task.value_or(0);
  bool IsProcess = Head.Task && !Head.MayBeThread;
  if (auto Known = ProcessOfThread.find(Pid); Known != ProcessOfThread.end()) {
    Pid = Known->second;
    IsProcess = Head.Task.has_value();
  }
  LacksPids |= !IsProcess && !(Head.Task && HasTasks);

  if (!HasMappings) {
    for (const auto &[Entry, FromFile, ToFile] : Branches) {
      if (FromFile.empty() && Bare.contains(Pid))
        break;
      mapBare(Pid, Entry.From, FromFile, Time);
      mapBare(Pid, Entry.To, ToFile, Time);
    }
  } else if (!Head.Task || (!HasTasks && !MappingCounts.contains(Pid))) {
    if (Error Err = borrow(Pid, Head, Branches, Time))
      return Err;
  }
  return Pid;
}

} // namespace zbrs
