//===- Backlog.h - Chunks that wait for the watermark ---------------------===//
//
// A recording without rounds makes every chunk wait for its end. Beyond a
// budget, waiting chunks therefore give up their memory, and are read again
// when their turn comes: from the recording if it is a plain file, and
// otherwise from an unlinked temporary file.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_AGGREGATE_BACKLOG_H
#define ZBRS_LIB_AGGREGATE_BACKLOG_H

#include "zbrs/PerfData/Batch.h"
#include "zbrs/Support/FileDescriptor.h"

namespace zbrs {

class HeldChunk {
public:
  /// Returns the chunk with its data in memory.
  Expected<Chunk> load() &&;

  uint64_t position() const { return Held.Position; }

private:
  friend class Backlog;

  Chunk Held;
  size_t Size = 0;
  /// Where the data is, once Held has let go of it.
  int Descriptor = -1;
  uint64_t Offset = 0;
};

class Backlog {
public:
  explicit Backlog(size_t Budget) : Budget(Budget) {}

  Error add(Chunk Added);

  /// Removes and returns the chunks that have no sample after \p Watermark.
  std::vector<HeldChunk> takeReady(uint64_t Watermark);

  /// The time of the earliest sample held.
  uint64_t earliestTime() const { return EarliestTime; }

private:
  Error park(HeldChunk &Waiting);

  size_t Budget;
  size_t BytesInMemory = 0;
  std::vector<HeldChunk> Chunks;
  uint64_t EarliestTime = UINT64_MAX;
  uint64_t FirstDue = UINT64_MAX;
  FileDescriptor Spill;
  uint64_t SpillSize = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_BACKLOG_H
