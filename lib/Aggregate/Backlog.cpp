//===- Backlog.cpp - Chunks that wait for the watermark -------------------===//

#include "Backlog.h"

#include "zbrs/Support/Failure.h"

#include <unistd.h>

namespace zbrs {

Expected<Chunk> HeldChunk::load() && {
  if (Descriptor < 0)
    return std::move(Held);
  std::shared_ptr<uint8_t[]> Buffer(new uint8_t[Size]);
  if (::pread(Descriptor, Buffer.get(), Size, Offset) != ssize_t(Size))
    return fail(formatv("offset {0}: cannot read the samples a second time",
                        Held.Place.Offset),
                "check that nothing changes the file meanwhile");
  Held.Data = {Buffer.get(), Size};
  Held.Owner = std::move(Buffer);
  return std::move(Held);
}

Error Backlog::park(HeldChunk &Waiting) {
  Waiting.Descriptor = Waiting.Held.Place.Descriptor;
  Waiting.Offset = Waiting.Held.Place.Offset;
  if (Waiting.Descriptor < 0) {
    std::error_code Code = Spill ? std::error_code() : openUnlinked(Spill);
    if (!Code)
      Code = writeAll(Spill.get(), Waiting.Held.Data);
    if (Code)
      return failErrno(Code.value(), "cannot set samples aside in TMPDIR",
                       "point TMPDIR to a disk with room for the recording");
    Waiting.Descriptor = Spill.get();
    Waiting.Offset = SpillSize;
    SpillSize += Waiting.Size;
  }
  Waiting.Held.Data = {};
  Waiting.Held.Owner.reset();
  return Error::success();
}

Error Backlog::add(Chunk Added) {
  EarliestTime = std::min(EarliestTime, Added.EarliestTime);
  FirstDue = std::min(FirstDue, Added.LatestTime);
  HeldChunk &Waiting = Chunks.emplace_back();
  Waiting.Size = Added.Data.size();
  Waiting.Held = std::move(Added);
  if (BytesInMemory + Waiting.Size > Budget)
    return park(Waiting);
  BytesInMemory += Waiting.Size;
  return Error::success();
}

std::vector<HeldChunk> Backlog::takeReady(uint64_t Watermark) {
  std::vector<HeldChunk> Ready;
  if (FirstDue > Watermark)
    return Ready;
  EarliestTime = FirstDue = UINT64_MAX;
  for (HeldChunk &Waiting : std::exchange(Chunks, {})) {
    if (Waiting.Held.LatestTime <= Watermark) {
      BytesInMemory -= Waiting.Held.Data.size();
      Ready.push_back(std::move(Waiting));
      continue;
    }
    EarliestTime = std::min(EarliestTime, Waiting.Held.EarliestTime);
    FirstDue = std::min(FirstDue, Waiting.Held.LatestTime);
    Chunks.push_back(std::move(Waiting));
  }
  return Ready;
}

} // namespace zbrs
