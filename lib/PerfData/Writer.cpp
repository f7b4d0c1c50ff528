//===- Writer.cpp - Writes perf.data --------------------------------------===//

#include "zbrs/PerfData/Writer.h"

#include "Compressor.h"
#include "Encoding.h"
#include "FeatureEncoder.h"
#include "KernelMappings.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

#include <cstring>
#include <unistd.h>

namespace zbrs::perf {

/// In a pipe, an attr and its ids must fit in one record.
static std::vector<EventDescription>
splitForPipe(const std::vector<EventDescription> &Events) {
  constexpr size_t MaxIds = 8000;
  std::vector<EventDescription> Parts;
  for (const EventDescription &Event : Events) {
    llvm::ArrayRef<uint64_t> Ids = Event.Ids;
    do {
      Parts.push_back({Event.Name, Event.Attr, Ids.take_front(MaxIds).vec()});
      Ids = Ids.drop_front(Parts.back().Ids.size());
    } while (Events.size() > 1 && !Ids.empty()); // A lone event needs no ids.
  }
  return Parts;
}

Writer::Writer(FileDescriptor File, std::string Name,
               std::vector<EventDescription> AllEvents, const Metadata &About,
               WriterOptions Options)
    : File(std::move(File)), Name(std::move(Name)), Options(std::move(Options)),
      Events(this->Options.IsPipe ? splitForPipe(AllEvents)
                                  : std::move(AllEvents)),
      Features(encodeFeatures(About, Events)) {
  assert(!Events.empty());
  if (this->Options.Compress) {
    Packer = std::make_unique<Compressor>();
    Features[Feature::Compressed] = Compressor::describe();
  }
  if (this->Options.IsPipe)
    beginPipe();
  else
    beginFile();
}

Writer::~Writer() = default;

void Writer::beginPipe() {
  put(Ready, Magic, PipeHeaderSize);
  for (const EventDescription &Event : Events) {
    put(Ready, perf_event_header{RecordAttr, 0,
                                 uint16_t(sizeof(perf_event_header) + AttrSize +
                                          Event.Ids.size() * 8)});
    putAttr(Ready, Event.Attr);
    putIds(Ready, Event.Ids);
  }
  // perf report rejects a feature record that it does not know.
  Features.erase(Feature::Notes);
  for (const auto &[Bit, Body] : Features)
    putFeatureRecord(Ready, Bit, Body);
}

void Writer::beginFile() {
  std::string Ids;
  std::string Attrs;
  for (const EventDescription &Event : Events) {
    putAttr(Attrs, Event.Attr);
    put(Attrs, Section{sizeof(Header) + Ids.size(), Event.Ids.size() * 8});
    putIds(Ids, Event.Ids);
  }
  Header.Magic = Magic;
  Header.Size = sizeof(Header);
  Header.AttrSize = AttrSize + sizeof(Section);
  Header.Attrs = {sizeof(Header) + Ids.size(), Attrs.size()};
  Header.Data = {Header.Attrs.Offset + Attrs.size(), 0};
  put(Ready, Header);
  Ready += Ids + Attrs;

  Features.try_emplace(Feature::BuildIds);
  for (const auto &[Bit, Body] : Features) {
    FeatureSize += sizeof(Section) + Body.size();
    // These give the samples their meaning, so an unfinished file needs them.
    if (describesHardware(Bit))
      putFeatureRecord(Ready, Bit, Body);
  }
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
  admit(Start);
}

bool Writer::fits() const {
  // This covers the end of the round, and records that zstd cannot shrink.
  uint64_t Margin = 128 + (Packer ? Held.size() / 128 : 0);
  return size() + FeatureSize + Margin <= Options.MaxSize;
}

/// Drops the last record, which begins at \p Start, if there is no room for it.
void Writer::admit(size_t Start) {
  if (!IsFull && !fits() && Packer) {
    encodeHeld(Start);
    Start = 0;
  }
  IsFull = IsFull || !fits();
  if (IsFull)
    Held.resize(Start);
  else
    Samples += ByteCursor(asBytes(Held).subspan(Start)).read<uint32_t>() ==
               PERF_RECORD_SAMPLE;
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

void Writer::addRecord(Bytes Record) {
  size_t Start = Held.size();
  Held += asText(Record);
  admit(Start);
}

/// perf keeps a name in a buffer of PATH_MAX, and so does the kernel.
static StringRef fitPath(StringRef Path) {
  return Path.size() < PATH_MAX ? Path : "//toolong";
}

static uint16_t modeOf(TaskId Task) {
  return Task.Pid == KernelPid ? PERF_RECORD_MISC_KERNEL
                               : PERF_RECORD_MISC_USER;
}

void Writer::addBuildId(TaskId Task, const MapEvent &Map) {
  if (Options.OnMapping && Task.Pid != KernelPid)
    Options.OnMapping(pid_t(Task.Tid), Map);
  std::string Path = Task.Pid == KernelPid ? spellKernelName(Map.File.Name)
                                           : fitPath(Map.File.Name).str();
  const BuildId &Id = Map.File.Id;
  if (Options.IsPipe || IsFull || !BuildIds.emplace(Path, Id).second)
    return;
  std::string Entry = encodeBuildId(Path, Id, modeOf(Task));
  FeatureSize += Entry.size();
  if (!fits())
    encodeHeld(Held.size());
  IsFull = !fits();
  if (!IsFull)
    Features[Feature::BuildIds] += Entry;
}

void Writer::addSample(Stamp At, RuntimeAddress Ip,
                       std::span<const BranchEntry> NewestFirst,
                       uint64_t Weight) {
  uint64_t Type = Events.front().Attr.sample_type;
  assert((Type & ~uint64_t(PERF_SAMPLE_WEIGHT)) == StackSampleType);
  size_t Start =
      beginRecord(PERF_RECORD_SAMPLE, isKernel(Ip) ? PERF_RECORD_MISC_KERNEL
                                                   : PERF_RECORD_MISC_USER);
  put(Held, Ip, At.Task, At.Time, uint64_t(NewestFirst.size()));
  Held.append(reinterpret_cast<const char *>(NewestFirst.data()),
              NewestFirst.size_bytes());
  if (Type & PERF_SAMPLE_WEIGHT)
    put(Held, Weight);
  endRecord(Start);
}

void Writer::addMapping(Stamp At, MapEvent Map, uint32_t Protection,
                        uint32_t Flags) {
  BuildId Id = Map.File.Id;
  if (!Id.empty())
    addBuildId(At.Task, Map);
  if (At.Task.Pid == KernelPid)
    Map = spellKernelMapping(std::move(Map));
  size_t Start = beginRecord(
      PERF_RECORD_MMAP2,
      modeOf(At.Task) | (Id.empty() ? 0 : PERF_RECORD_MISC_MMAP_BUILD_ID));
  put(Held, At.Task, Map.Start, Map.Size, Map.Offset);
  if (Id.empty()) {
    put(Held, /*Device*/ uint64_t(0), Map.File.Inode,
        /*Generation*/ uint64_t(0));
  } else {
    put(Held, uint32_t(Id.bytes().size()));
    putBuildId(Held, Id);
  }
  put(Held, Protection, Flags);
  putPadded(Held, fitPath(Map.File.Name));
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

void Writer::addTaskRecord(uint32_t Type, uint16_t Misc, Stamp At,
                           TaskId Parent) {
  size_t Start = beginRecord(Type, Misc);
  put(Held, At.Task.Pid, Parent.Pid, At.Task.Tid, Parent.Tid, At.Time);
  addTrailer(At);
  endRecord(Start);
}

void Writer::addFork(Stamp At, TaskId Parent, bool IsSynthesized) {
  addTaskRecord(PERF_RECORD_FORK,
                IsSynthesized ? PERF_RECORD_MISC_FORK_EXEC : 0, At, Parent);
}

void Writer::addExit(Stamp At, TaskId Parent) {
  addTaskRecord(PERF_RECORD_EXIT, 0, At, Parent);
}

void Writer::addLoss(uint64_t Time, uint64_t Records) {
  const std::vector<uint64_t> &Ids = Events.front().Ids;
  size_t Start = beginRecord(PERF_RECORD_LOST, 0);
  put(Held, Ids.empty() ? 0 : Ids.front(), Records);
  addTrailer({{}, Time});
  endRecord(Start);
}

Error Writer::cannotWrite(int Code) const {
  return failErrno(
      Code, "cannot write '" + Name + "'",
      Code == EPIPE ? "see why the program that read it has ended"
                    : "free some space, or name a file on another disk with " +
                          Setting::Output);
}

void Writer::encodeHeld(size_t Size) {
  if (Packer)
    Packer->compress(StringRef(Held).take_front(Size), Ready);
  else if (Ready.empty() && Size == Held.size())
    return Ready.swap(Held);
  else
    Ready.append(Held, 0, Size);
  Held.erase(0, Size);
}

Error Writer::flush() {
  std::error_code Code = writeAll(File.get(), asBytes(Ended));
  Ended.clear();
  return Code ? cannotWrite(Code.value()) : Error::success();
}

void Writer::endRound() {
  if (!Held.empty()) {
    encodeHeld(Held.size());
    put(Ready,
        perf_event_header{RecordFinishedRound, 0, sizeof(perf_event_header)});
  }
  Written += Ready.size();
  Ended.swap(Ready);
}

Error Writer::finishRound() {
  endRound();
  return flush();
}

Error Writer::writeHeader() {
  if (::pwrite(File.get(), &Header, sizeof(Header), 0) < 0)
    return cannotWrite(errno);
  return Error::success();
}

Error Writer::finish() {
  // A size of zero for the data would mark the file as unfinished.
  if (size() == Header.Data.Offset)
    put(Ready,
        perf_event_header{RecordFinishedRound, 0, sizeof(perf_event_header)});
  if (Error Err = finishRound())
    return Err;
  if (Options.IsPipe)
    return Error::success();
  Header.Data.Size = Written - Header.Data.Offset;
  // The size comes first, so that half a feature is never taken for a record.
  if (Error Err = writeHeader())
    return Err;

  if (Features[Feature::BuildIds].empty())
    Features.erase(Feature::BuildIds);
  uint64_t Offset = Written + Features.size() * sizeof(Section);
  for (const auto &[Bit, Body] : Features) {
    Header.Features[unsigned(Bit) / 64] |= uint64_t(1) << unsigned(Bit) % 64;
    put(Ready, Section{Offset, Body.size()});
    Offset += Body.size();
  }
  for (const std::string &Body : llvm::make_second_range(Features))
    Ready += Body;
  if (Error Err = finishRound())
    return Err;
  return writeHeader();
}

} // namespace zbrs::perf
