//===- BoltScript.cpp - Write perf2bolt's perfscript format ---------------===//

#include "zbrs/PerfData/BoltScript.h"

#include "zbrs/PerfData/BranchText.h"
#include "zbrs/PerfData/EventRole.h"
#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/InputKind.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

namespace zbrs {

namespace {

/// All but the samples, in the spelling of 'perf script'.
struct TaskText {
  void add(const TaskEvent &Event);
  void addBuildId(const BuildId &Id, StringRef Path) {
    if (!Id.empty())
      BuildIds.insert(Id.toHex() + " " + onOneLine(Path) + "\n");
  }
  static std::string onOneLine(StringRef Path) {
    std::string Text = Path.str();
    std::ranges::replace(Text, '\n', '?');
    return Text;
  }

  std::set<std::string> BuildIds;
  std::string Mappings, Tasks;
};

} // namespace

void TaskText::add(const TaskEvent &Event) {
  constexpr uint64_t Second = 1'000'000'000;
  const auto *Fork = std::get_if<ForkEvent>(&Event.Change);
  // By the time of zero, BOLT knows a task that has mappings of its own.
  uint64_t Time = Fork && Fork->IsSynthesized ? 0 : Event.Time;
  std::string Head = formatv("task {0} {1}.{2:D6}: PERF_RECORD_", Event.Tid,
                             Time / Second, Time % Second / 1000);
  if (const auto *Map = std::get_if<MapEvent>(&Event.Change)) {
    addBuildId(Map->File.Id, Map->File.Name);
    Mappings += formatv(
        "{0}MMAP2 {1}/{2}: [{3:x}({4:x}) @ {5:x} 00:00 {6} 0]: r-xp {7}\n",
        Head, Event.Pid, Event.Tid, raw(Map->Start), Map->Size,
        raw(Map->Offset), Map->File.Inode, onOneLine(Map->File.Name));
  } else if (Fork) {
    Tasks += formatv("{0}FORK({1}:{2}):({3}:{3})\n", Head, Event.Pid, Event.Tid,
                     Fork->ParentPid);
  } else if (std::holds_alternative<ExecEvent>(Event.Change)) {
    Tasks +=
        formatv("{0}COMM exec: task:{1}/{2}\n", Head, Event.Pid, Event.Tid);
  }
}

/// Returns whether the sample has a line.
static bool printSample(const SampleView &Sample, const RecordingInfo &Info,
                        bool WritesIps, std::string &Text) {
  EventRole Role = roleOf(Info, Sample.Event);
  if (!WritesIps &&
      (Sample.Branches.empty() || Role.Branches != BranchData::AllTaken))
    return false;
  std::string Line = formatv("{0,7}", int32_t(Sample.Pid));
  llvm::raw_string_ostream OS(Line);
  if (WritesIps)
    OS << formatv(" {0}: {1,16:x-}", Info.eventName(Sample.Event),
                  raw(Sample.Ip));
  else
    for (size_t I = 0; I < Sample.Branches.size(); ++I) {
      printBranch(Sample.Branches[I], OS << ' ');
      // BOLT 23 needs the field for speculation, which perf has from 6.2 on.
      OS << (Sample.Branches[I].isWrongPath() ? "" : "/-");
    }
  OS << '\n';
  // The format has no weights.
  for (unsigned Left = WritesIps ? 1 : Role.weightOf(Sample); Left; --Left)
    Text += Line;
  return true;
}

/// The text puts all mappings before all samples, so it cannot say which of two
/// at one address a sample is of.
static Error checkDisjoint(std::span<const TaskEvent> Events) {
  std::map<std::pair<uint32_t, uint64_t>, const MapEvent *> ByEnd;
  std::map<uint32_t, const MapEvent *> Programs;
  for (const TaskEvent &Event : Events) {
    const auto *Map = std::get_if<MapEvent>(&Event.Change);
    if (std::holds_alternative<ExecEvent>(Event.Change))
      Programs.erase(Event.Pid);
    if (!Map)
      continue;
    const MapEvent *Program =
        Programs.try_emplace(Event.Pid, Map).first->second;
    bool IsAnonymous = Map->File.Name.starts_with("//anon");
    uint64_t Start = raw(Map->Start), End = Start + Map->Size;
    if (auto Next = ByEnd.upper_bound({Event.Pid, Start});
        Next != ByEnd.end() && Next->first.first == Event.Pid &&
        raw(Next->second->Start) < End) {
      const MapEvent &Old = *Next->second;
      bool IsSame = Old.File == Map->File &&
                    (IsAnonymous || raw(Old.Start) - raw(Old.Offset) ==
                                        Start - raw(Map->Offset));
      // A program copies its own text to huge pages.
      if (IsAnonymous && &Old == Program)
        continue;
      if (!IsSame)
        return fail(formatv("process {0} had '{1}' where '{2}' was before, "
                            "which perfscript cannot express",
                            Event.Pid, Map->File.Name, Old.File.Name),
                    "keep the recording itself, or store its counts with '" +
                        Setting::CountsOutput + "'");
    }
    ByEnd[{Event.Pid, End}] = Map;
  }
  return Error::success();
}

static Error failToSpool(std::error_code Code) {
  return failErrno(Code.value(), "cannot set samples aside in TMPDIR",
                   "point TMPDIR to a disk with room for the text");
}

Expected<uint64_t> writeBoltScript(Reader &Input, bool WritesIps,
                                   raw_ostream &OS) {
  FileDescriptor Spool;
  if (std::error_code Code = openUnlinked(Spool))
    return failToSpool(Code);
  uint64_t Count = 0, Size = 0;
  std::vector<TaskEvent> Events;
  for (bool IsLast = false; !IsLast;) {
    Expected<Batch> Next = Input.next();
    if (!Next)
      return Next.takeError();
    IsLast = Next->IsLast;
    llvm::move(Next->Tasks, std::back_inserter(Events));
    for (const Chunk &Samples : Next->Chunks) {
      std::string Text;
      if (auto Malformed = Samples.forEachSample([&](const SampleView &Sample) {
            Count += printSample(Sample, Input.Info, WritesIps, Text);
          }))
        return failDamaged(*Malformed, "a sample is malformed");
      if (std::error_code Code = writeAll(Spool.get(), asBytes(Text)))
        return failToSpool(Code);
      Size += Text.size();
    }
  }
  if (!Count)
    return fail(WritesIps ? "the recording has no samples"
                          : "the recording has no stacks of all taken branches",
                "record with zbrs-record, or with 'perf record -j any,u'");

  // BOLT takes the kernel's addresses as they are.
  std::erase_if(Events,
                [](const TaskEvent &Event) { return Event.Pid == KernelPid; });
  std::ranges::stable_sort(Events, {}, &TaskEvent::Time);
  if (Error Err = checkDisjoint(Events))
    return Err;
  TaskText Rest;
  for (const TaskEvent &Event : Events)
    Rest.add(Event);
  for (const auto &[Path, Ids] : Input.Info.BuildIds)
    for (const BuildId &Id : Ids)
      Rest.addBuildId(Id, Path);
  std::string BuildIds = llvm::join(Rest.BuildIds, "");
  std::string Header =
      formatv("{0}BUILDIDS={1:x-};MMAP={2:x-};MAIN={3:x-};TASK={4:x-};",
              BoltScriptMagic, BuildIds.size(), Rest.Mappings.size(), Size,
              Rest.Tasks.size());
  // BOLT reads just this much of the file to find the parts.
  OS << formatv("{0,-132}\n", Header) << BuildIds << Rest.Mappings;
  constexpr uint64_t SliceSize = 16 << 20;
  for (uint64_t Done = 0; Done < Size; Done += SliceSize) {
    auto Slice = llvm::MemoryBuffer::getOpenFileSlice(
        Spool.get(), "", std::min(SliceSize, Size - Done), Done);
    if (!Slice)
      return failToSpool(Slice.getError());
    OS << (*Slice)->getBuffer();
  }
  OS << Rest.Tasks;
  return Count;
}

} // namespace zbrs
