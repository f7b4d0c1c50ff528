//===- LossTallyTest.cpp - What the kernel did not deliver ----------------===//

#include "LossTally.h"

#include "Testing.h"

using namespace zbrs;

static void observe(LossTally &Tally, uint32_t Type,
                    std::array<uint64_t, 3> Body) {
  struct {
    perf_event_header Header;
    std::array<uint64_t, 3> Body;
  } Record{{Type, 0, sizeof(Record)}, Body};
  Tally.observe(RecordView::at(
      {reinterpret_cast<const uint8_t *>(&Record), sizeof(Record)}));
}

TEST_CASE("each throttled pause is reported, and none as an overflow") {
  LossTally Tally;
  observe(Tally, PERF_RECORD_THROTTLE, {1'000'000, 0, /*Stream=*/1});
  observe(Tally, PERF_RECORD_THROTTLE, {2'000'000, 0, /*Stream=*/2});
  observe(Tally, PERF_RECORD_UNTHROTTLE, {3'500'000, 0, 1});
  // This task slept, so only one timer tick counts.
  observe(Tally, PERF_RECORD_UNTHROTTLE, {900'000'000, 0, 2});

  std::vector<Diagnostic> Warnings;
  Tally.report(/*Samples=*/10, /*RingPages=*/8, Warnings);
  Tally.reportThrottling(Warnings);
  REQUIRE(Warnings.size() == 1);
  CHECK(Warnings[0].Message ==
        "the kernel throttled sampling for 12.5 ms in all (pauses: 2)");
  CHECK(Tally.lost() == 0);
}

TEST_CASE("a loss that the kernel never announced is counted once") {
  LossTally Tally;
  observe(Tally, PERF_RECORD_LOST, {0, 5, 0});
  CHECK(Tally.settle(8) == 3);
  CHECK(Tally.lost() == 8);
}
