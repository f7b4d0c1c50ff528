//===- TaskParser.cpp - Read the records that change a process ------------===//

#include "TaskParser.h"

#include "KernelMappings.h"

namespace zbrs {

/// When one event asks for build ids, the kernel leaves the flag set for the
/// events of other recorders too (perf_event_mmap_output). So where none asked,
/// the flag is believed only of bytes that cannot be a device's numbers.
static bool holdsBuildId(ByteCursor Fields, uint16_t Misc, bool WasAsked) {
  constexpr uint32_t MinorLimit = 1 << 20;
  auto [SizeOrMajor, IdOrMinor] = Fields.read<std::array<uint32_t, 2>>();
  return (Misc & PERF_RECORD_MISC_MMAP_BUILD_ID) &&
         (WasAsked ||
          (SizeOrMajor <= BuildId::MaxSize && IdOrMinor >= MinorLimit));
}

/// Reads the fields that MMAP2 has and MMAP lacks.
static void readFileIdentity(ByteCursor &Cursor, bool HasBuildId,
                             MappedFile &File) {
  if (HasBuildId) {
    auto Size = Cursor.read<uint8_t>();
    Cursor.skip(3);
    Bytes Id = Cursor.take(BuildId::MaxSize);
    File.Id = BuildId(Id.first(std::min<size_t>(Size, Id.size())));
  } else {
    Cursor.skip(2, sizeof(uint32_t)); // The device.
    File.Inode = Cursor.read<uint64_t>();
    Cursor.skip(sizeof(uint64_t)); // The inode's generation.
  }
  Cursor.skip(2, sizeof(uint32_t)); // The protection and the flags.
}

static MapEvent readMappingFields(ByteCursor &Cursor, perf_event_header Header,
                                  const EventTable &Table) {
  MapEvent Map;
  Map.Start = Cursor.read<RuntimeAddress>();
  Map.Size = Cursor.read<uint64_t>();
  Map.Offset = Cursor.read<FileOffset>();
  if (Header.type == PERF_RECORD_MMAP2)
    readFileIdentity(Cursor,
                     holdsBuildId(Cursor, Header.misc, Table.asksForBuildIds()),
                     Map.File);
  Map.File.Name = Cursor.readPadded(Cursor.rest().size());
  return Map;
}

static bool isHostCode(uint16_t Misc) {
  return !(Misc & PERF_RECORD_MISC_MMAP_DATA) &&
         (Misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
             PERF_RECORD_MISC_GUEST_KERNEL;
}

bool parseTaskRecord(const RecordView &Record, const EventTable &Table,
                     uint64_t Time, std::vector<TaskEvent> &Events) {
  uint32_t Type = Record.Header.type;
  uint16_t Misc = Record.Header.misc;
  ByteCursor Cursor(Record.body());
  auto Pid = Cursor.read<uint32_t>();
  bool HasParent = Type == PERF_RECORD_FORK || Type == PERF_RECORD_EXIT;
  uint32_t ParentPid = HasParent ? Cursor.read<uint32_t>() : 0;
  auto Tid = Cursor.read<uint32_t>();
  auto Add = [&](auto Change) {
    if (!Cursor.failed())
      Events.push_back({Time, Pid, Tid, std::move(Change)});
  };

  switch (Type) {
  case PERF_RECORD_FORK:
    Add(ForkEvent{ParentPid, bool(Misc & PERF_RECORD_MISC_FORK_EXEC)});
    break;
  case PERF_RECORD_EXIT:
    Add(ExitEvent{});
    break;
  case PERF_RECORD_COMM:
    if (Misc & PERF_RECORD_MISC_COMM_EXEC)
      Add(ExecEvent{});
    else if (Tid != Pid) // Old perf announces a running thread only by name.
      Add(ForkEvent{Pid, /*IsSynthesized=*/true});
    break;
  default:
    if (std::optional<MapEvent> Map = perf::readMapping(
            Pid, readMappingFields(Cursor, Record.Header, Table));
        Map && isHostCode(Misc))
      Add(std::move(*Map));
  }
  return !Cursor.failed();
}

} // namespace zbrs
