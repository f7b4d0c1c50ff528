//===- EventTableTest.cpp - The fields of samples -------------------------===//

#include "zbrs/PerfData/EventRole.h"

#include "Testing.h"

using namespace zbrs;

namespace {

struct OneEvent {
  OneEvent(uint32_t Type, uint64_t Fields, uint64_t Filter = 0) {
    perf_event_attr Attr{.type = Type, .size = sizeof(Attr)};
    Attr.sample_type = Fields;
    Attr.branch_sample_type = Filter;
    require(Info.Events->add(
        {reinterpret_cast<const uint8_t *>(&Attr), sizeof(Attr)}, {}));
  }

  bool parse(std::vector<uint64_t> Body) {
    Words = {std::bit_cast<uint64_t>(perf_event_header{
        PERF_RECORD_SAMPLE, 0, uint16_t(8 * (Body.size() + 1))})};
    Words.insert(Words.end(), Body.begin(), Body.end());
    return Info.Events->parseSample(
        RecordView::at({reinterpret_cast<const uint8_t *>(Words.data()),
                        8 * Words.size()}),
        Sample);
  }

  RecordingInfo Info;
  std::vector<uint64_t> Words;
  SampleView Sample;
};

constexpr uint64_t Stack = PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK;

} // namespace

TEST_CASE("the fields after a call chain and a stack are found") {
  OneEvent Event(PERF_TYPE_RAW, Stack | PERF_SAMPLE_CALLCHAIN |
                                    PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
  std::vector<uint64_t> Body{0x10, 2, 0xa, 0xb, 1, 0x20, 0x30, 0, 7, 9};
  REQUIRE(Event.parse(Body));
  CHECK(raw(Event.Sample.Ip) == 0x10);
  REQUIRE(Event.Sample.Branches.size() == 1);
  CHECK(raw(Event.Sample.Branches[0].To) == 0x30);
  CHECK(Event.Sample.Weight == 7);
  CHECK(Event.Sample.DataSource == 9);

  while (!Body.empty()) {
    Body.pop_back();
    CHECK_FALSE(Event.parse(Body));
  }
}

TEST_CASE("a count of branches cannot reach past its record") {
  CHECK_FALSE(
      OneEvent(PERF_TYPE_RAW, Stack).parse({0, UINT64_MAX / 24 + 1, 0}));
}

TEST_CASE("only a software event's weight multiplies its sample") {
  auto WeightOf = [](uint32_t Type, uint64_t Weight) {
    OneEvent Event(Type, Stack | PERF_SAMPLE_WEIGHT);
    REQUIRE(Event.parse({0, 0, Weight}));
    return roleOf(Event.Info, 0).weightOf(Event.Sample);
  };
  CHECK(WeightOf(PERF_TYPE_SOFTWARE, 5) == 5);
  CHECK(WeightOf(PERF_TYPE_SOFTWARE, 0) == 1);
  CHECK(WeightOf(PERF_TYPE_RAW, 5) == 1);
}

TEST_CASE("only an unfiltered stack proves runs") {
  auto KindOf = [](uint64_t Filter) {
    return roleOf(OneEvent(PERF_TYPE_RAW, Stack, Filter).Info, 0).Branches;
  };
  CHECK(KindOf(PERF_SAMPLE_BRANCH_ANY) == BranchData::AllTaken);
  CHECK(KindOf(PERF_SAMPLE_BRANCH_USER) == BranchData::AllTaken);
  CHECK(KindOf(PERF_SAMPLE_BRANCH_COND) == BranchData::Filtered);
  CHECK(KindOf(PERF_SAMPLE_BRANCH_CALL_STACK) == BranchData::Calls);
}

TEST_CASE("an empty stack may have the hardware's index or not") {
  OneEvent Event(PERF_TYPE_RAW,
                 Stack | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR,
                 PERF_SAMPLE_BRANCH_HW_INDEX);
  REQUIRE(Event.parse({0x10, 0, 9, 0x5000}));
  CHECK(Event.Sample.DataSource == 9);
  REQUIRE(Event.parse({0x10, 0, UINT64_MAX, 9, 0x5000}));
  CHECK(Event.Sample.DataSource == 9);
}
