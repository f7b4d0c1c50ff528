//===- RecordScanner.h - Cut a stream of records into chunks --------------===//
//
// perf copies the ring of each CPU in turn, so records are not in time order.
// A FINISHED_ROUND follows each pass. What was stamped before the previous
// round ended has been copied by the end of this one: that is the watermark.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PERFDATA_RECORDSCANNER_H
#define ZBRS_LIB_PERFDATA_RECORDSCANNER_H

#include "ByteSource.h"

#include "zbrs/PerfData/RecordingInfo.h"

namespace zbrs {

class RecordScanner {
public:
  /// Rounds say nothing about a recording that has several streams.
  RecordScanner(RecordingInfo &Info, size_t ChunkSize, bool TrustRounds)
      : Info(Info), ChunkSize(ChunkSize), TrustRounds(TrustRounds) {}

  /// Consumes up to a chunk of whole records from \p Source into \p Out. Stops
  /// at a record that carries other data, and returns it unconsumed.
  Expected<std::optional<RecordView>> scan(ByteSource &Source, Batch &Out);

  /// The number of bytes scanned so far.
  uint64_t position() const { return Position; }
  uint64_t watermark() const {
    return Info.Events->hasTimes() ? Watermark : Position;
  }

  /// Takes in the event that a pipe announces with \p Record.
  Error addEvent(const RecordView &Record, InputPlace Place);
  /// The chunks so far leave this thread, so their table must stay as it is.
  void shareEvents() { IsTableShared = true; }

private:
  std::optional<uint64_t> timeOf(const RecordView &Record);
  size_t scanSamples(Bytes Unread, size_t Limit, Chunk &Current);
  bool visit(const RecordView &Record, Chunk &Current, Batch &Out);

  RecordingInfo &Info;
  size_t ChunkSize;
  bool TrustRounds;
  bool IsTableShared = false;
  uint64_t Position = 0;
  uint64_t LatestTime = 0;
  uint64_t PreviousTime = 0; ///< Of a sample.
  uint64_t LatestAtLastRound = 0;
  uint64_t Watermark = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_RECORDSCANNER_H
