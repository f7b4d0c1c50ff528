//===- Resampler.cpp - Makes each sample stand for one nominal period -----===//

#include "Resampler.h"

#include "LossTally.h"

#include "zbrs/Collect/TaskLengths.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace zbrs {

/// The most samples that one can stand for. The counts of missed events also
/// hold what was lost to multiplexing, which can be any amount.
constexpr uint64_t MaxCopies = 256;

uint64_t Resampler::draw(size_t Event, const PeriodRange &Range,
                         std::mt19937_64 &Random) {
  uint64_t Period = Range.draw(Random);
  Draws.insert_or_assign({Event, Period},
                         Draw{Range, std::uniform_real_distribution()(Random)});
  return Period;
}

Resampler::Stream &Resampler::findStream(uint64_t Id) {
  auto [Entry, IsNew] = Recent.try_emplace(Id);
  if (auto Earlier = IsNew ? Older.find(Id) : Older.end();
      Earlier != Older.end())
    Entry->second = Earlier->second;
  return Entry->second;
}

static uint64_t readField(const RecordView &Sample, const perf_event_attr &Attr,
                          uint64_t Field) {
  ByteCursor Cursor(Sample.Data);
  Cursor.skip(offsetInSample(Attr, Field));
  return Cursor.read<uint64_t>();
}

Resampler::Stream *Resampler::findStream(const RecordView &Record) {
  std::optional<uint32_t> Event = Table.eventOf(Record);
  if (Record.Header.type != PERF_RECORD_SAMPLE || !Event ||
      !Events[*Event].Counter)
    return nullptr;
  Stream &Source =
      findStream(readField(Record, Table[*Event], PERF_SAMPLE_STREAM_ID));
  Source.Event = *Event;
  return &Source;
}

Resampler::Activities Resampler::survey(Bytes Records, Outcome &Result) {
  Activities Seen;
  forEachRecord(Records, [&](const RecordView &Record) {
    if (Record.Header.type == PERF_RECORD_THROTTLE)
      findStream(ByteCursor(Record.body()).read<Throttle>().Stream)
          .IsThrottled = Result.WasThrottled = true;
    Stream *Source = findStream(Record);
    if (!Source)
      return;
    const perf_event_attr &Attr = Table[Source->Event];
    uint64_t Time = readField(Record, Attr, PERF_SAMPLE_TIME);
    uint64_t Earlier = std::exchange(Source->LastTime, Time);
    uint64_t Gap =
        Earlier ? std::min(Time - Earlier, Throttle::LongestPause) : 0;
    Activity &Own = Seen[Source];
    ++Own.Samples;
    Own.Events += readField(Record, Attr, PERF_SAMPLE_PERIOD);
    (std::exchange(Source->IsThrottled, false) ? Own.PausedTime
                                               : Own.SampledTime) += Gap;
  });
  return Seen;
}

/// This is good only for comparing streams: a task runs faster in a pause,
/// which has no interrupts, and it may also sleep.
double Resampler::Activity::estimateMissed() const {
  return double(Events) * std::min(double(PausedTime) / double(SampledTime + 1),
                                   double(MaxCopies));
}

void Resampler::shareMissed(Activities &Seen, MissedReader ReadMissed) const {
  std::vector<double> Estimates(Events.size()), Scales;
  for (const auto &[Source, Own] : Seen)
    Estimates[Source->Event] += Own.estimateMissed();
  Scales.reserve(Events.size());
  for (auto [Event, Estimate] : llvm::enumerate(Estimates))
    Scales.push_back(Estimate > 0 ? double(ReadMissed(Event)) / Estimate : 0);
  for (auto &[Source, Own] : Seen)
    Own.MissedPerSample =
        Own.estimateMissed() * Scales[Source->Event] / double(Own.Samples);
}

uint64_t Resampler::addSample(const RecordView &Record, Stream &Source,
                              double Missed, std::vector<uint8_t> &Out) const {
  const perf_event_attr &Attr = Table[Source.Event];
  uint64_t Period = readField(Record, Attr, PERF_SAMPLE_PERIOD);
  // The kernel starts afresh when the period of a running task is set.
  if (Period != std::exchange(Source.Period, Period)) {
    Source.Ordinal = 0;
    Source.Range.reset();
    if (auto Known = Draws.find({Source.Event, Period});
        Known != Draws.end() && !Known->second.Range.isNarrow()) {
      Source.Range = Known->second.Range;
      Source.Remainder = Known->second.Remainder;
    }
  }
  auto Nominal = double(Attr.sample_period);
  double Weight = Nominal;
  if (Source.Range) {
    Weight = Source.Range->weigh(Period, ++Source.Ordinal);
    // perf weighs a sample by its period, so that must be about nominal now.
    // Yet it still tells the draws apart.
    Period =
        uint64_t(std::lerp(Nominal, double(Period), TaskLengths::LeastSpread));
  }
  double Whole = 0;
  Source.Remainder =
      std::modf(Source.Remainder + (Weight + Missed) / Nominal, &Whole);
  uint64_t Copies = std::min(uint64_t(Whole), MaxCopies);
  for (uint64_t Copy = 0; Copy < Copies; ++Copy) {
    size_t At = Out.size() + offsetInSample(Attr, PERF_SAMPLE_PERIOD);
    llvm::append_range(Out, Record.Data);
    std::memcpy(&Out[At], &Period, sizeof(Period));
  }
  return Copies;
}

Resampler::Outcome Resampler::add(Bytes Records, MissedReader ReadMissed,
                                  std::vector<uint8_t> &Out) {
  constexpr size_t MaxRecent = 1 << 15;
  if (Recent.size() > MaxRecent)
    Older = std::exchange(Recent, {});
  Outcome Result;
  Activities Seen = survey(Records, Result);
  shareMissed(Seen, ReadMissed);
  forEachRecord(Records, [&](const RecordView &Record) {
    if (Stream *Source = findStream(Record))
      Result.Samples +=
          addSample(Record, *Source, Seen[Source].MissedPerSample, Out);
    else
      llvm::append_range(Out, Record.Data);
  });
  return Result;
}

} // namespace zbrs
