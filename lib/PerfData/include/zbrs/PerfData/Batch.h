//===- Batch.h - A stretch of a recording, ready to be shared out ---------===//
//
// Finding where records start takes one thread, but parsing them does not. The
// reader therefore decodes only the rare task events, and hands out the samples
// as they lie in memory.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PERFDATA_BATCH_H
#define ZBRS_PERFDATA_BATCH_H

#include "zbrs/PerfData/EventTable.h"
#include "zbrs/PerfData/TaskEvent.h"

#include <memory>

namespace zbrs {

/// Where some bytes came from.
struct InputPlace {
  uint64_t Offset = 0; ///< Of the compressed record, if IsCompressed.
  bool IsCompressed = false;
  /// The file, if the bytes can be read from it again; otherwise -1.
  int Descriptor = -1;

  InputPlace advanced(uint64_t Distance) const {
    return {IsCompressed ? Offset : Offset + Distance, IsCompressed,
            Descriptor};
  }
};

/// Returns the error for damage at \p Place, such as "a sample is malformed".
Error failDamaged(InputPlace Place, const Twine &What);

/// Whole records, of which at least one is a sample.
struct Chunk {
  Bytes Data;
  std::shared_ptr<const void> Owner; ///< Keeps Data alive.
  std::shared_ptr<const EventTable> Events;
  InputPlace Place;
  /// The number of record bytes before Data. A record's own position stands
  /// for its time in a recording that has no times.
  uint64_t Position = 0;
  uint64_t EarliestTime = UINT64_MAX;
  uint64_t LatestTime = 0;

  void addTime(uint64_t Time) {
    EarliestTime = std::min(EarliestTime, Time);
    LatestTime = std::max(LatestTime, Time);
  }

  /// Calls \p Visit(SampleView) for each sample. Returns the place of the first
  /// malformed one, if any; the others are visited all the same.
  template <typename Visitor>
  std::optional<InputPlace> forEachSample(Visitor Visit) const {
    std::optional<InputPlace> Malformed;
    SampleView Sample;
    for (size_t Offset = 0; Offset < Data.size();) {
      RecordView Record = RecordView::at(Data.subspan(Offset));
      if (Record.Header.type == PERF_RECORD_SAMPLE) {
        if (Events->parseSample(Record, Sample)) {
          if (!Events->hasTimes())
            Sample.Time = Position + Offset;
          Visit(Sample);
        } else if (!Malformed) {
          Malformed = Place.advanced(Offset);
        }
      }
      Offset += std::max(Record.Data.size(), sizeof(Record.Header));
    }
    return Malformed;
  }
};

struct Batch {
  std::vector<Chunk> Chunks;
  std::vector<TaskEvent> Tasks; ///< In the order of the stream, not of time.
  /// Every record up to this time has been read, here or in an earlier batch.
  uint64_t Watermark = 0;
  bool IsLast = false;
};

} // namespace zbrs

#endif // ZBRS_PERFDATA_BATCH_H
