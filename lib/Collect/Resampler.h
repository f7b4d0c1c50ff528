//===- Resampler.h - Makes each sample stand for one nominal period -------===//
//
// Readers of perf.data such as perf2bolt count every sample alike. But a sample
// stands for more or less than the nominal period if its task drew another (see
// PeriodRange.h), and for more if the kernel has throttled its event. So it is
// left out, or written more than once.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_RESAMPLER_H
#define ZBRS_LIB_COLLECT_RESAMPLER_H

#include "PeriodRange.h"

#include "zbrs/PerfData/EventTable.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>
#include <unordered_map>

namespace zbrs {

class Resampler {
public:
  /// \p Events are from layOutEvents(), and in the order of \p Table.
  Resampler(std::span<const PlannedEvent> Events, const EventTable &Table)
      : Events(Events), Table(Table) {}

  /// Draws a period from \p Range, which new tasks are then to get.
  uint64_t draw(size_t Event, const PeriodRange &Range,
                std::mt19937_64 &Random);

  /// Returns how many events the given one has missed since the last call.
  using MissedReader = llvm::function_ref<uint64_t(size_t Event)>;

  struct Outcome {
    uint64_t Samples = 0;
    bool WasThrottled = false;
  };
  /// Appends \p Records to \p Out, with each sample as often as is due. Those
  /// of each ring must be in order.
  Outcome add(Bytes Records, MissedReader ReadMissed,
              std::vector<uint8_t> &Out);

private:
  struct Draw {
    PeriodRange Range;
    /// Tasks that share a draw start with one remainder, and so keep the same
    /// samples. A reader can then tell that those are repeats.
    double Remainder;
  };
  /// One task's event on one CPU, which counts its periods by itself.
  struct Stream {
    size_t Event = 0;
    uint64_t Period = 0;
    uint64_t Ordinal = 0; ///< Of the last sample, among those with this period.
    std::optional<PeriodRange> Range;
    /// The part of a nominal period that no sample has been written for.
    double Remainder = 0;
    uint64_t LastTime = 0;
    bool IsThrottled = false;
  };
  /// What the records of one call show of a stream.
  struct Activity {
    uint64_t Samples = 0;
    uint64_t Events = 0;
    uint64_t SampledTime = 0;
    uint64_t PausedTime = 0;
    double MissedPerSample = 0;

    double estimateMissed() const;
  };
  using Activities = std::unordered_map<Stream *, Activity>;

  /// Returns null for a record that is no sample, or not to be resampled.
  Stream *findStream(const RecordView &Record);
  Stream &findStream(uint64_t Id);
  Activities survey(Bytes Records, Outcome &Result);
  void shareMissed(Activities &Seen, MissedReader ReadMissed) const;
  uint64_t addSample(const RecordView &Record, Stream &Source, double Missed,
                     std::vector<uint8_t> &Out) const;

  std::span<const PlannedEvent> Events;
  const EventTable &Table;
  std::map<std::pair<size_t, uint64_t>, Draw> Draws; ///< By event and period.
  /// No record says which streams a task's exit ends. So those that have been
  /// silent while the first map filled up twice are forgotten.
  std::unordered_map<uint64_t, Stream> Recent, Older;
};

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_RESAMPLER_H
