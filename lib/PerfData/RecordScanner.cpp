//===- RecordScanner.cpp - Cut a stream of records into chunks ------------===//

#include "RecordScanner.h"

#include "FeatureParser.h"
#include "TaskParser.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {

/// Whether the records after one of \p Type cannot share its chunk.
static bool endsChunk(uint32_t Type) {
  return perf::isCompressed(Type) || Type == perf::RecordAuxTrace ||
         Type == perf::RecordTracingData || Type == perf::RecordAttr;
}

/// There is no marker between records, so this is all that shows garbage.
static bool isPlausible(perf_event_header Header) {
  return Header.size >= sizeof(Header) && Header.type != 0 &&
         Header.type <= UINT16_MAX;
}

std::optional<uint64_t> RecordScanner::timeOf(const RecordView &Record) {
  if (!Info.Events->hasTimes())
    return Position;
  std::optional<uint64_t> Time = Info.Events->timeOf(Record);
  if (Time == UINT64_MAX) // As 0 does, this stands for no time.
    return 0;
  LatestTime = std::max(LatestTime, Time.value_or(0));
  return Time;
}

bool RecordScanner::visit(const RecordView &Record, Chunk &Current,
                          Batch &Out) {
  ByteCursor Body(Record.body());
  switch (Record.Header.type) {
  case PERF_RECORD_SAMPLE:
    // Whoever parses the sample reports it if it is malformed.
    Current.addTime(timeOf(Record).value_or(LatestTime));
    return true;
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
  case PERF_RECORD_COMM:
  case PERF_RECORD_FORK:
  case PERF_RECORD_EXIT: {
    std::optional<uint64_t> Time = timeOf(Record);
    return Time && parseTaskRecord(Record, *Info.Events, *Time, Out.Tasks);
  }
  case PERF_RECORD_LOST:
    Body.skip(sizeof(uint64_t));
    Info.LostRecords =
        llvm::SaturatingAdd(Info.LostRecords, Body.read<uint64_t>());
    return !Body.failed();
  case perf::RecordFinishedRound:
    if (TrustRounds)
      Watermark = std::exchange(LatestAtLastRound, LatestTime);
    return true;
  case perf::RecordBuildId:
    return parseBuildId(Record, Info);
  case perf::RecordFeature: {
    // perf ends the features with an empty one, whose number varies.
    auto Number = Body.read<uint64_t>();
    return Body.empty() || parseFeature(Number, Body.rest(), Info);
  }
  default:
    return true;
  }
}

/// The common case of scan(). Returns the size of the whole samples that
/// \p Unread starts with, as far as they start before \p Limit.
size_t RecordScanner::scanSamples(Bytes Unread, size_t Limit, Chunk &Current) {
  std::optional<size_t> TimeOffset = Info.Events->timeOffset();
  size_t Size = 0;
  uint64_t Changes = 0, Previous = PreviousTime;
  while (TimeOffset && Size < Limit &&
         Unread.size() - Size >= sizeof(perf_event_header)) {
    RecordView Record = RecordView::at(Unread.subspan(Size));
    ByteCursor Fields(Record.Data);
    Fields.skip(*TimeOffset);
    auto Time = Fields.read<uint64_t>();
    if (Record.Header.type != PERF_RECORD_SAMPLE || !Record.whole() ||
        Fields.failed() || Time == UINT64_MAX)
      break;
    Current.addTime(Time);
    Changes += Time != std::exchange(Previous, Time);
    // Samples mostly have one size, which predicts where later headers lie.
    constexpr size_t Lookahead = 16;
    if (size_t Ahead = Size + Lookahead * Record.Header.size + *TimeOffset;
        Ahead < Unread.size()) {
      __builtin_prefetch(&Unread[Ahead - *TimeOffset]);
      __builtin_prefetch(&Unread[Ahead]);
    }
    Size += Record.Header.size;
  }
  if (Size)
    LatestTime = std::max(LatestTime, Current.LatestTime);
  Info.TimeChanges += Changes;
  PreviousTime = Previous;
  Position += Size;
  return Size;
}

Expected<std::optional<RecordView>> RecordScanner::scan(ByteSource &Source,
                                                        Batch &Out) {
  Chunk Current{.Place = Source.place(), .Position = Position};
  Bytes Unread = Source.unread();
  std::optional<RecordView> Stop;
  std::string Damage;
  size_t Size = 0;
  while (Size < ChunkSize &&
         Unread.size() - Size >= sizeof(perf_event_header)) {
    if (size_t Taken =
            scanSamples(Unread.subspan(Size), ChunkSize - Size, Current)) {
      Size += Taken;
      continue;
    }
    RecordView Record = RecordView::at(Unread.subspan(Size));
    if (!isPlausible(Record.Header)) {
      Damage = "no record starts here";
      break;
    }
    if (!Record.whole())
      break;
    if (endsChunk(Record.Header.type)) {
      Stop = Record;
      break;
    }
    if (!visit(Record, Current, Out)) {
      Damage = formatv("a record of type {0} is malformed", Record.Header.type);
      break;
    }
    Size += Record.Data.size();
    Position += Record.Data.size();
  }

  if (Current.EarliestTime <= Current.LatestTime) {
    Current.Data = Unread.first(Size);
    Current.Owner = Source.owner();
    Current.Events = Info.Events;
    Out.Chunks.push_back(std::move(Current));
  }
  Source.consume(Size);
  if (!Damage.empty())
    return failDamaged(Source.place(), Damage);
  return Stop;
}

Error RecordScanner::addEvent(const RecordView &Record, InputPlace Place) {
  ByteCursor Fields(Record.body());
  Fields.skip(offsetof(perf_event_attr, size));
  size_t AttrSize =
      std::max<size_t>(Fields.read<uint32_t>(), PERF_ATTR_SIZE_VER0);
  if (AttrSize > Record.body().size())
    return failDamaged(Place, "an event's record is malformed");
  // Chunks on other threads may be reading the table.
  if (IsTableShared)
    Info.Events = std::make_shared<EventTable>(*Info.Events);
  IsTableShared = false;
  return Info.Events->add(Record.body().first(AttrSize),
                          Record.body().subspan(AttrSize));
}

} // namespace zbrs
