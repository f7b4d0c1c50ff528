//===- Writer.cpp - Writes perf.data --------------------------------------===//

#include "zbrs/PerfData/Writer.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <map>
#include <unistd.h>

namespace zbrs::perf {

/// perf 6.1 refuses a file whose attrs are longer than its own.
constexpr uint32_t AttrSize = 128;
static_assert(sizeof(perf_event_attr) >= AttrSize);

template <typename... Ts> static void put(std::string &Out, Ts... Values) {
  (Out.append(reinterpret_cast<const char *>(&Values), sizeof(Values)), ...);
}

static size_t paddedSize(StringRef Text) {
  return llvm::alignTo(Text.size() + 1, 8);
}

static void putPadded(std::string &Out, StringRef Text) {
  Out += Text;
  Out.append(paddedSize(Text) - Text.size(), '\0');
}

static void putString(std::string &Out, StringRef Text) {
  put(Out, uint32_t(paddedSize(Text)));
  putPadded(Out, Text);
}

static void putBuildId(std::string &Out, const BuildId &Id) {
  Out.append(Id.bytes().begin(), Id.bytes().end());
  Out.append(BuildId::MaxSize - Id.bytes().size(), '\0');
}

static void putAttr(std::string &Out, perf_event_attr Attr) {
  Attr.size = AttrSize;
  Out.append(reinterpret_cast<const char *>(&Attr), AttrSize);
}

static void putIds(std::string &Out, const EventDescription &Event) {
  for (uint64_t Id : Event.Ids)
    put(Out, Id);
}

Writer::Writer(FileDescriptor File, std::string Name,
               std::vector<EventDescription> AllEvents)
    : File(std::move(File)), Name(std::move(Name)),
      Events(std::move(AllEvents)) {
  assert(!Events.empty());
  std::string Ids;
  std::string Attrs;
  for (const EventDescription &Event : Events) {
    putAttr(Attrs, Event.Attr);
    put(Attrs, Section{sizeof(Header) + Ids.size(), Event.Ids.size() * 8});
    putIds(Ids, Event);
  }
  Header.Magic = Magic;
  Header.Size = sizeof(Header);
  Header.AttrSize = AttrSize + sizeof(Section);
  Header.Attrs = {sizeof(Header) + Ids.size(), Attrs.size()};
  Header.Data = {Header.Attrs.Offset + Attrs.size(), 0};
  put(Held, Header);
  Held += Ids + Attrs;
}

size_t Writer::beginRecord(uint32_t Type, uint16_t Misc) {
  size_t Start = Held.size();
  put(Held, perf_event_header{Type, Misc, 0});
  return Start;
}

void Writer::endRecord(size_t Start) {
  assert(Held.size() - Start <= UINT16_MAX);
  uint16_t Size = Held.size() - Start;
  std::memcpy(&Held[Start + offsetof(perf_event_header, size)], &Size,
              sizeof(Size));
}

void Writer::addTrailer(Stamp At) {
  const perf_event_attr &Attr = Events.front().Attr;
  if (!Attr.sample_id_all)
    return;
  if (Attr.sample_type & PERF_SAMPLE_TID)
    put(Held, At.Task);
  if (Attr.sample_type & PERF_SAMPLE_TIME)
    put(Held, At.Time);
  // An id of zero stands for the first event.
  for (uint64_t Field : {PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,
                         PERF_SAMPLE_IDENTIFIER})
    if (Attr.sample_type & Field)
      put(Held, uint64_t(0));
}

void Writer::addRecords(Bytes Records) {
  Held.append(reinterpret_cast<const char *>(Records.data()), Records.size());
}

void Writer::addSample(Stamp At, RuntimeAddress Ip,
                       std::span<const BranchEntry> NewestFirst) {
  assert(Events.front().Attr.sample_type == StackSampleType);
  size_t Start = beginRecord(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
  put(Held, Ip, At.Task, At.Time, uint64_t(NewestFirst.size()));
  addRecords({reinterpret_cast<const uint8_t *>(NewestFirst.data()),
              NewestFirst.size_bytes()});
  endRecord(Start);
}

void Writer::addMapping(Stamp At, const MapEvent &Map, uint32_t Protection,
                        uint32_t Flags) {
  // perf keeps a name in a buffer of PATH_MAX, and so does the kernel.
  StringRef Path = Map.File.Name;
  if (Path.size() >= PATH_MAX)
    Path = "//toolong";
  const BuildId &Id = Map.File.Id;
  size_t Start = beginRecord(
      PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER |
                             (Id.empty() ? 0 : PERF_RECORD_MISC_MMAP_BUILD_ID));
  put(Held, At.Task, Map.Start, Map.Size, Map.Offset);
  if (Id.empty()) {
    put(Held, /*Device*/ uint64_t(0), Map.File.Inode,
        /*Generation*/ uint64_t(0));
  } else {
    put(Held, uint32_t(Id.bytes().size()));
    putBuildId(Held, Id);
    BuildIds.emplace(Path, Id);
  }
  put(Held, Protection, Flags);
  putPadded(Held, Path);
  addTrailer(At);
  endRecord(Start);
}

void Writer::addComm(Stamp At, StringRef Comm, bool IsExec) {
  size_t Start =
      beginRecord(PERF_RECORD_COMM, IsExec ? PERF_RECORD_MISC_COMM_EXEC : 0);
  put(Held, At.Task);
  putPadded(Held, Comm);
  addTrailer(At);
  endRecord(Start);
}

void Writer::addTaskRecord(uint32_t Type, Stamp At, TaskId Parent) {
  size_t Start = beginRecord(Type, 0);
  put(Held, At.Task.Pid, Parent.Pid, At.Task.Tid, Parent.Tid, At.Time);
  addTrailer(At);
  endRecord(Start);
}

void Writer::addFork(Stamp At, TaskId Parent) {
  addTaskRecord(PERF_RECORD_FORK, At, Parent);
}

void Writer::addExit(Stamp At, TaskId Parent) {
  addTaskRecord(PERF_RECORD_EXIT, At, Parent);
}

Error Writer::cannotWrite(int Code) const {
  return failErrno(Code, "cannot write '" + Name + "'",
                   "free some space, or name a file on another disk with -o");
}

Error Writer::flush() {
  std::error_code Code =
      writeAll(File.get(),
               {reinterpret_cast<const uint8_t *>(Held.data()), Held.size()});
  Written += Held.size();
  Held.clear();
  return Code ? cannotWrite(Code.value()) : Error::success();
}

Error Writer::finishRound() {
  if (Held.empty())
    return Error::success();
  endRecord(beginRecord(RecordFinishedRound, 0));
  return flush();
}

static std::string
encodeBuildIds(const std::set<std::pair<std::string, BuildId>> &BuildIds) {
  constexpr size_t PathOffset = 36;
  constexpr int32_t HostPid = -1;
  std::string Out;
  for (const auto &[Path, Id] : BuildIds) {
    put(Out,
        perf_event_header{0, PERF_RECORD_MISC_USER | MiscBuildIdSize,
                          uint16_t(PathOffset + paddedSize(Path))},
        HostPid);
    putBuildId(Out, Id);
    put(Out, uint32_t(Id.bytes().size()));
    putPadded(Out, Path);
  }
  return Out;
}

static std::map<Feature, std::string>
encodeFeatures(const Metadata &About,
               const std::vector<EventDescription> &Events) {
  std::map<Feature, std::string> Bodies;
  putString(Bodies[Feature::OsRelease], About.OsRelease);
  putString(Bodies[Feature::Arch], About.Arch);

  std::string &Words = Bodies[Feature::CommandLine];
  put(Words, uint32_t(About.CommandLine.size()));
  for (StringRef Word : About.CommandLine)
    putString(Words, Word);

  std::string &Descriptions = Bodies[Feature::EventDescriptions];
  put(Descriptions, uint32_t(Events.size()), AttrSize);
  for (const EventDescription &Event : Events) {
    putAttr(Descriptions, Event.Attr);
    put(Descriptions, uint32_t(Event.Ids.size()));
    putString(Descriptions, Event.Name);
    putIds(Descriptions, Event);
    if (Event.Attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
      Bodies.try_emplace(Feature::BranchStack);
  }

  std::string &Notes = Bodies[Feature::Notes];
  put(Notes, uint32_t(About.Notes.size()));
  for (const auto &[Key, Value] : About.Notes) {
    putString(Notes, Key);
    putString(Notes, Value);
  }
  return Bodies;
}

Error Writer::finish(const Metadata &About) {
  if (Error Err = finishRound())
    return Err;
  Header.Data.Size = Written - Header.Data.Offset;
  auto WriteHeader = [&]() -> Error {
    if (::pwrite(File.get(), &Header, sizeof(Header), 0) < 0)
      return cannotWrite(errno);
    return Error::success();
  };
  // The size comes first, so that half a feature is never taken for a record.
  if (Error Err = WriteHeader())
    return Err;

  std::map<Feature, std::string> Bodies = encodeFeatures(About, Events);
  if (!BuildIds.empty())
    Bodies[Feature::BuildIds] = encodeBuildIds(BuildIds);
  uint64_t Offset = Written + Bodies.size() * sizeof(Section);
  for (const auto &[Bit, Body] : Bodies) {
    Header.Features[unsigned(Bit) / 64] |= uint64_t(1) << unsigned(Bit) % 64;
    put(Held, Section{Offset, Body.size()});
    Offset += Body.size();
  }
  for (const std::string &Body : llvm::make_second_range(Bodies))
    Held += Body;
  if (Error Err = flush())
    return Err;
  return WriteHeader();
}

} // namespace zbrs::perf
