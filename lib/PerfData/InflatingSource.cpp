//===- InflatingSource.cpp - Bytes from compressed records ----------------===//

#include "InflatingSource.h"

#include "zbrs/Support/Failure.h"

#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>
#include <zstd_errors.h>

namespace zbrs {

static std::optional<Bytes> payloadOf(const RecordView &Record) {
  ByteCursor Body(Record.body());
  Bytes Payload = Record.Header.type == perf::RecordCompressed2
                      ? Body.take(Body.read<uint64_t>())
                      : Body.rest();
  return Body.failed() ? std::nullopt : std::optional(Payload);
}

namespace {

/// A zstd frame that fills some neighbouring records exactly.
struct Frame {
  std::vector<uint8_t> Packed;
  size_t Records = 0;
  size_t Size = 0;
  uint8_t *Room = nullptr;
  bool IsIntact = false;
};

} // namespace

/// Returns the frames that \p Records starts with, up to about \p Wanted bytes
/// of content.
static std::vector<Frame> findFrames(Bytes Records, size_t Wanted) {
  constexpr size_t MaxFrameSize = 4 << 20;
  std::vector<Frame> Frames;
  Frame Open;
  for (size_t Total = 0;
       Total < Wanted && Records.size() >= sizeof(perf_event_header);) {
    RecordView Record = RecordView::at(Records);
    if (!Record.whole() || Record.Header.size < sizeof(Record.Header))
      break;
    Records = Records.subspan(Record.Data.size());
    if (Record.Header.type == perf::RecordFinishedRound && !Open.Records)
      continue;
    std::optional<Bytes> Payload = payloadOf(Record);
    if (!perf::isCompressed(Record.Header.type) || !Payload)
      break;
    ++Open.Records;
    Open.Packed.insert(Open.Packed.end(), Payload->begin(), Payload->end());
    // An error, and a size that is not stated, are both huge numbers.
    Open.Size =
        ZSTD_getFrameContentSize(Open.Packed.data(), Open.Packed.size());
    if (Open.Size > MaxFrameSize || Open.Packed.size() > MaxFrameSize)
      break;
    size_t End =
        ZSTD_findFrameCompressedSize(Open.Packed.data(), Open.Packed.size());
    if (End == Open.Packed.size()) {
      Total += std::max(Open.Size, End);
      Frames.push_back(std::exchange(Open, {}));
    } else if (!ZSTD_isError(End)) {
      break;
    }
  }
  return Frames;
}

InflatingSource::InflatingSource() { Place.IsCompressed = true; }

void InflatingSource::inflateAhead(Bytes Records) {
  constexpr size_t BytesForThread = 2 << 20, MaxBytes = 32 << 20;
  std::vector<Frame> Frames =
      findFrames(Records, std::min(BytesForThread *
                                       tbb::this_task_arena::max_concurrency(),
                                   MaxBytes));
  size_t Total = 0;
  for (const Frame &Each : Frames)
    Total += Each.Size;
  uint8_t *Next = room(Total).data();
  for (Frame &Each : Frames)
    Each.Room = std::exchange(Next, Next + Each.Size);
  tbb::parallel_for_each(Frames, [&](Frame &Each) {
    Each.IsIntact = ZSTD_decompressDCtx(Contexts.local().get(), Each.Room,
                                        Each.Size, Each.Packed.data(),
                                        Each.Packed.size()) == Each.Size;
  });
  // The stream takes over at a damaged frame, and finds the record at fault.
  for (const Frame &Each : Frames) {
    if (!Each.IsIntact)
      break;
    Ahead.resize(Ahead.size() + Each.Records);
    Ahead.back() = Each.Size;
  }
}

bool InflatingSource::feed(Bytes Records, uint64_t RecordOffset) {
  std::optional<Bytes> Payload = payloadOf(RecordView::at(Records));
  if (!Payload)
    return false;
  Place.Offset = RecordOffset;
  if (Ahead.empty() && !IsInFrame && !Payload->empty())
    inflateAhead(Records);
  if (!Ahead.empty()) {
    Due = Ahead.front();
    Ahead.pop_front();
    return true;
  }
  Input.assign(Payload->begin(), Payload->end());
  InputUsed = 0;
  MayHaveOutput = !Input.empty();
  return true;
}

Expected<bool> InflatingSource::refill() {
  if (Due) {
    commit(std::exchange(Due, 0));
    return true;
  }
  while (MayHaveOutput) {
    std::span<uint8_t> Room = room();
    ZSTD_inBuffer In{Input.data(), Input.size(), InputUsed};
    ZSTD_outBuffer Out{Room.data(), Room.size(), 0};
    size_t Result = ZSTD_decompressStream(Stream.get(), &Out, &In);
    if (ZSTD_getErrorCode(Result) == ZSTD_error_frameParameter_windowTooLarge)
      return fail(formatv("offset {0}: the zstd window is past the limit of "
                          "128 MiB",
                          Place.Offset),
                  "record again; no level of 'perf record -z' needs more");
    if (ZSTD_isError(Result))
      return failDamaged(Place, Twine("zstd: ") + ZSTD_getErrorName(Result));
    InputUsed = In.pos;
    IsInFrame = Result != 0;
    MayHaveOutput = In.pos < In.size || (IsInFrame && Out.pos == Out.size);
    commit(Out.pos);
    if (Out.pos != 0)
      return true;
  }
  return false;
}

} // namespace zbrs
