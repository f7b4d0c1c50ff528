//===- EventTable.cpp - The events that shape a recording's records -------===//

#include "zbrs/PerfData/EventTable.h"

#include "zbrs/Support/CountBits.h"
#include "zbrs/Support/Failure.h"

namespace zbrs {

constexpr size_t Word = sizeof(uint64_t);

/// The size of those of the one-word \p Fields that \p Present has.
static size_t sizeOf(uint64_t Fields, uint64_t Present) {
  return Word * countBits(Fields & Present);
}

static std::optional<uint64_t> wordAt(Bytes Body, size_t Offset) {
  ByteCursor Cursor(Body);
  Cursor.skip(Offset);
  auto Value = Cursor.read<uint64_t>();
  return Cursor.failed() ? std::nullopt : std::optional(Value);
}

/// The word of a trailer that has \p After bytes behind it.
static std::optional<uint64_t> wordFromEnd(Bytes Body, size_t After) {
  if (Body.size() < After + Word)
    return std::nullopt;
  return wordAt(Body, Body.size() - After - Word);
}

size_t offsetInSample(const perf_event_attr &Attr, uint64_t Field) {
  size_t Offset = sizeof(perf_event_header);
  for (uint64_t Earlier :
       {PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP, PERF_SAMPLE_TID,
        PERF_SAMPLE_TIME, PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
        PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU}) {
    if (Earlier == Field)
      break;
    Offset += sizeOf(Earlier, Attr.sample_type);
  }
  return Offset;
}

Error EventTable::add(Bytes Attr, Bytes Ids) {
  if (size() == MaxEvents || EventById.size() + Ids.size() / Word > MaxIds)
    return fail(formatv("the recording is past the limit of {0} events or {1} "
                        "event ids",
                        MaxEvents, MaxIds),
                "record fewer events");
  perf_event_attr &Added = Attrs.emplace_back();
  std::memcpy(&Added, Attr.data(), std::min(Attr.size(), sizeof(Added)));
  for (ByteCursor Cursor(Ids); Cursor.rest().size() >= Word;)
    EventById[Cursor.read<uint64_t>()] = size() - 1;

  uint64_t Type = Added.sample_type;
  GapsOfEvent.push_back(
      {uint8_t(sizeOf(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
                      Type)),
       uint8_t(sizeOf(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU,
                      Type))});

  const perf_event_attr &First = Attrs.front();
  HasTimes = (size() == 1 || HasTimes) && Added.sample_id_all &&
             (Added.sample_type & PERF_SAMPLE_TIME);
  AsksForBuildIds |= Added.build_id;
  HasOneLayout = HasOneLayout && Added.sample_type == First.sample_type &&
                 Added.read_format == First.read_format &&
                 Added.sample_regs_user == First.sample_regs_user &&
                 Added.sample_regs_intr == First.sample_regs_intr &&
                 Added.branch_sample_type == First.branch_sample_type;
  return Error::success();
}

/// All events of a recording keep their id in the same place.
static std::optional<uint64_t> idOf(const RecordView &Record,
                                    const perf_event_attr &Attr) {
  uint64_t Type = Attr.sample_type;
  bool IsSample = Record.Header.type == PERF_RECORD_SAMPLE;
  Bytes Body = Record.body();
  if (Type & PERF_SAMPLE_IDENTIFIER)
    return IsSample ? wordAt(Body, 0) : wordFromEnd(Body, 0);
  if (!(Type & PERF_SAMPLE_ID))
    return std::nullopt;
  if (IsSample)
    return wordAt(Record.Data, offsetInSample(Attr, PERF_SAMPLE_ID));
  return wordFromEnd(Body,
                     sizeOf(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU, Type));
}

std::optional<uint32_t> EventTable::eventOf(const RecordView &Record) const {
  if (size() <= 1)
    return size() ? std::optional(0U) : std::nullopt;
  std::optional<uint64_t> Id = idOf(Record, Attrs.front());
  if (auto Known = Id ? EventById.find(*Id) : EventById.end();
      Known != EventById.end())
    return Known->second;
  // perf gives the id 0 to the records that it makes up.
  return Id == 0U || HasOneLayout ? std::optional(0U) : std::nullopt;
}

std::optional<uint64_t> EventTable::timeOf(const RecordView &Record) const {
  std::optional<uint32_t> Event = HasOneLayout ? 0 : eventOf(Record);
  if (!Event)
    return std::nullopt;
  uint64_t Type = Attrs[*Event].sample_type;
  if (Record.Header.type == PERF_RECORD_SAMPLE)
    return wordAt(Record.body(), GapsOfEvent[*Event].BeforeTime);
  return wordFromEnd(Record.body(),
                     sizeOf(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
                            Type));
}

std::optional<size_t> EventTable::timeOffset() const {
  if (!HasTimes || !HasOneLayout)
    return std::nullopt;
  return sizeof(perf_event_header) + GapsOfEvent.front().BeforeTime;
}

static void skipCounterValues(ByteCursor &Cursor, uint64_t Format) {
  uint64_t Count = Format & PERF_FORMAT_GROUP ? Cursor.read<uint64_t>() : 1;
  Cursor.skip(sizeOf(
      PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING, Format));
  Cursor.skip(Count, Word + sizeOf(PERF_FORMAT_ID | PERF_FORMAT_LOST, Format));
}

static void skipRegisters(ByteCursor &Cursor, uint64_t Mask) {
  if (Cursor.read<uint64_t>())
    Cursor.skip(countBits(Mask), Word);
}

/// Skips what lies between the branch stack and the weight.
static void skipToWeight(ByteCursor &Cursor, const perf_event_attr &Attr,
                         size_t Branches) {
  // Newer than Debian 12's headers.
  constexpr uint64_t BranchCounters = 1 << 19;
  uint64_t Type = Attr.sample_type;
  if (Attr.branch_sample_type & BranchCounters)
    Cursor.skip(Branches, Word);
  if (Type & PERF_SAMPLE_REGS_USER)
    skipRegisters(Cursor, Attr.sample_regs_user);
  if (Type & PERF_SAMPLE_STACK_USER)
    if (auto Size = Cursor.read<uint64_t>()) {
      Cursor.skip(Size);
      Cursor.skip(Word);
    }
}

/// Whether \p Rest is exactly the fields that follow an empty branch stack.
static bool followsEmptyStack(ByteCursor Rest, const perf_event_attr &Attr) {
  uint64_t Type = Attr.sample_type;
  skipToWeight(Rest, Attr, /*Branches=*/0);
  Rest.skip(sizeOf(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC |
                       PERF_SAMPLE_TRANSACTION,
                   Type));
  if (Type & PERF_SAMPLE_REGS_INTR)
    skipRegisters(Rest, Attr.sample_regs_intr);
  Rest.skip(sizeOf(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
                       PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE,
                   Type));
  if (Type & PERF_SAMPLE_AUX)
    Rest.skip(Rest.read<uint64_t>());
  return !Rest.failed() && Rest.rest().empty();
}

static BranchStackView readBranches(ByteCursor &Cursor,
                                    const perf_event_attr &Attr) {
  auto Count = Cursor.read<uint64_t>();
  // An empty stack has the index too, unless the driver gave no stack at all
  // (perf_output_sample). Only the size of the record tells which.
  if ((Attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) &&
      (Count || !followsEmptyStack(Cursor, Attr)))
    Cursor.skip(Word);
  return BranchStackView(Cursor.take(Count, sizeof(perf::BranchEntry)));
}

[[gnu::flatten]] bool EventTable::parseSample(const RecordView &Record,
                                              SampleView &Sample) const {
  std::optional<uint32_t> Event = size() == 1 ? 0 : eventOf(Record);
  if (!Event)
    return false;
  const perf_event_attr &Attr = Attrs[*Event];
  uint64_t Type = Attr.sample_type;
  ByteCursor Cursor(Record.body());
  auto ReadIf = [&](uint64_t Field) {
    return Type & Field ? Cursor.read<uint64_t>() : 0;
  };

  Sample.Event = *Event;
  ReadIf(PERF_SAMPLE_IDENTIFIER);
  Sample.Ip = RuntimeAddress(ReadIf(PERF_SAMPLE_IP));
  uint64_t Task = ReadIf(PERF_SAMPLE_TID);
  Sample.Pid = uint32_t(Task);
  Sample.Tid = uint32_t(Task >> 32);
  Sample.Time = ReadIf(PERF_SAMPLE_TIME);
  Sample.DataAddress = ReadIf(PERF_SAMPLE_ADDR);
  Cursor.skip(GapsOfEvent[*Event].AfterAddress);
  Sample.Period = ReadIf(PERF_SAMPLE_PERIOD);
  if (Type & PERF_SAMPLE_READ)
    skipCounterValues(Cursor, Attr.read_format);
  if (Type & PERF_SAMPLE_CALLCHAIN)
    Cursor.skip(Cursor.read<uint64_t>(), Word);
  Sample.Raw =
      Type & PERF_SAMPLE_RAW ? Cursor.take(Cursor.read<uint32_t>()) : Bytes();
  Sample.Branches = Type & PERF_SAMPLE_BRANCH_STACK ? readBranches(Cursor, Attr)
                                                    : BranchStackView();
  if (Type & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC))
    skipToWeight(Cursor, Attr, Sample.Branches.size());
  Sample.Weight = ReadIf(PERF_SAMPLE_WEIGHT_TYPE);
  Sample.DataSource = ReadIf(PERF_SAMPLE_DATA_SRC);
  return !Cursor.failed();
}

} // namespace zbrs
