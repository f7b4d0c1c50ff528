//===- ResamplerTest.cpp - Even samples from uneven periods ---------------===//

#include "Resampler.h"

#include "LossTally.h"
#include "Testing.h"

#include "zbrs/Collect/TaskLengths.h"

#include "llvm/Support/MathExtras.h"

using namespace zbrs;

namespace {

constexpr uint64_t Nominal = 10'007;

struct Sample {
  perf_event_header Header{PERF_RECORD_SAMPLE, 0, sizeof(Sample)};
  uint64_t Place = 0; ///< In the field for the instruction's address.
  uint64_t Time = 0;
  uint64_t Stream = 0;
  uint64_t Period = 0;
};

/// Writes the records that the kernel would, and tallies what is made of them.
class Recording {
public:
  Recording() {
    Event.Attr.inherit = true;
    Event.Attr.sample_period = Nominal;
    Event.Attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME |
                             PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD;
    llvm::cantFail(Table.add(bytesOf(Event.Attr), {}));
  }

  void runTask(uint64_t Length, double Spread) {
    uint64_t Period = Weights.draw(0, PeriodRange(Event, Spread), Random);
    ++LastStream;
    for (uint64_t Place = Period; Place < Length; Place += Period)
      add(Sample{.Place = Place, .Stream = LastStream, .Period = Period});
  }

  /// In each of \p Ticks of 4 ms, the stream reaches the limit of 10 samples.
  void runThrottled(uint64_t Stream, uint64_t Ticks, uint64_t Spacing) {
    for (uint64_t Tick = 1; Tick <= Ticks; ++Tick)
      for (uint64_t Number = 1; Number <= 10; ++Number) {
        uint64_t Time = Tick * 4'000'000 + Number * Spacing;
        add(Sample{.Place = Stream,
                   .Time = Time,
                   .Stream = Stream,
                   .Period = Nominal});
        if (Number < 10)
          continue;
        add(perf_event_header{PERF_RECORD_THROTTLE, 0,
                              sizeof(perf_event_header) + sizeof(Throttle)});
        add(Throttle{Time, 0, Stream});
      }
  }

  /// Returns the number of samples in each stretch of \p Width places.
  std::map<uint64_t, double> take(uint64_t Width, uint64_t Missed = 0) {
    std::vector<uint8_t> Out;
    Weights.add(std::exchange(Ring, {}), [&](size_t) { return Missed; }, Out);
    std::map<uint64_t, double> Counts;
    uint64_t Furthest = 0;
    forEachRecord(Out, [&](const RecordView &Record) {
      if (Record.Header.type != PERF_RECORD_SAMPLE)
        return;
      auto Kept = ByteCursor(Record.Data).read<Sample>();
      ++Counts[Kept.Place / Width];
      Furthest =
          std::max(Furthest, llvm::AbsoluteDifference(Kept.Period, Nominal));
    });
    CHECK(Furthest < Nominal / 25);
    return Counts;
  }

private:
  template <typename T> static Bytes bytesOf(const T &Value) {
    return {reinterpret_cast<const uint8_t *>(&Value), sizeof(Value)};
  }
  template <typename T> void add(const T &Value) {
    llvm::append_range(Ring, bytesOf(Value));
  }

  PlannedEvent Event{.Counter = perf_event_attr{}};
  EventTable Table;
  Resampler Weights{{&Event, 1}, Table};
  std::vector<uint8_t> Ring;
  uint64_t LastStream = 0;
  std::mt19937_64 Random{1};
};

} // namespace

TEST_CASE("every part of a short task gets its share of the samples") {
  constexpr uint64_t Tasks = 40'000, Width = 2'000;
  uint64_t Length = GENERATE(6'000, 30'000, 100'000);
  Recording Made;
  std::map<uint64_t, double> Counts;
  for (uint64_t Round = 0; Round < Tasks / 100; ++Round) {
    for (int Task = 0; Task < 100; ++Task)
      Made.runTask(Length, /*Spread=*/0.97);
    for (auto [Part, Count] : Made.take(Width))
      Counts[Part] += Count;
  }
  double Due = double(Tasks * Width) / Nominal;
  // No task is sampled before the shortest period, of 300.
  CHECK(Counts[0] == Approx(0.85 * Due).epsilon(0.05));
  for (uint64_t Part = 1; Part < Length / Width; ++Part)
    CHECK(Counts[Part] == Approx(Due).epsilon(0.05));
}

TEST_CASE("a long task gets its samples whatever period it has drawn") {
  Recording Made;
  for (int Task = 0; Task < 20; ++Task) {
    Made.runTask(1000 * Nominal, /*Spread=*/0.97);
    CHECK(Made.take(UINT64_MAX)[0] == Approx(1000).epsilon(0.01));
  }
}

TEST_CASE(
    "the events that throttling missed go to the streams that missed them") {
  constexpr uint64_t Ticks = 100;
  Recording Made;
  Made.runThrottled(/*Stream=*/100, Ticks, /*Spacing=*/200'000);
  Made.runThrottled(/*Stream=*/200, Ticks, /*Spacing=*/50'000);
  Made.runTask(50 * Nominal, TaskLengths::LeastSpread);
  // Unthrottled, they would have had 20 and 80 samples in each tick.
  std::map<uint64_t, double> Counts = Made.take(1, Ticks * 80 * Nominal);
  CHECK(Counts[100] == Approx(20 * Ticks).epsilon(0.05));
  CHECK(Counts[200] == Approx(80 * Ticks).epsilon(0.05));
  Counts.erase(100);
  Counts.erase(200);
  CHECK(Counts.size() == Approx(50).margin(2));
  CHECK(llvm::all_equal(llvm::make_second_range(Counts)));
}

TEST_CASE("periods spread only while short tasks do the work") {
  TaskLengths Lengths;
  auto Run = [&](int Tasks, uint64_t Samples) {
    for (; Tasks; --Tasks) {
      Lengths.addSamples(Samples);
      Lengths.addExit();
    }
    return Lengths.chooseSpread();
  };
  CHECK(Run(0, 0) == TaskLengths::LeastSpread);
  // A script runs a few commands before it starts a server.
  CHECK(Run(5, 0) < 0.25);
  CHECK(Run(500, 3) > 0.95);
  Lengths.addSamples(200'000);
  CHECK(Run(0, 0) == TaskLengths::LeastSpread);
  CHECK(Run(100, 3) > 0.95);
  CHECK(Run(100, 2'000) == TaskLengths::LeastSpread);
}
