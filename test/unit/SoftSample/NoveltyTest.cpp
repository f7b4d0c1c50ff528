//===- NoveltyTest.cpp - The budget of training ---------------------------===//

#include "zbrs/SoftSample/Novelty.h"

#include "Testing.h"

using namespace zbrs;

namespace {

struct Training {
  /// A tick in a loop at \p Offset of a file that is mapped at \p Base.
  void tick(uint64_t Offset, int Times = 1, uint64_t Base = 0x10000) {
    std::vector<perf::BranchEntry> Loop(100, {RuntimeAddress(Base + Offset + 8),
                                              RuntimeAddress(Base + Offset)});
    MapEvent Code{RuntimeAddress(Base), 0x10000, FileOffset(0)};
    while (Times--)
      Learnt.add(Learnt.observe(Loop, {&Code, 1}),
                 std::chrono::milliseconds(1));
  }
  bool isDense() const { return Learnt.budget() > 1; }
  bool isSparse() const { return Learnt.budget() < 0.05; }

  Novelty Learnt{{MappedFile{"/app"}}};
};

} // namespace

TEST_CASE_METHOD(Training, "the budget is high only while branches are new") {
  for (uint64_t Round = 0; Round < 100; ++Round)
    tick(16 * Round, 20);
  CHECK(isDense());
  tick(0, 6000);
  CHECK(isSparse());
  CHECK(Learnt.longestPeriod() == std::chrono::milliseconds(8));
  tick(0x8000);
  CHECK(isDense());
}

TEST_CASE_METHOD(Training, "another process and other files are no news") {
  tick(0, 1000);
  tick(0, 1, /*Base=*/0x70000);
  tick(0x20000);
  CHECK(isSparse());
}

TEST_CASE_METHOD(Training,
                 "a file that has stopped running ends the dense phase") {
  tick(0x20000, 1000);
  CHECK(isDense());
  tick(0x20000, 9000);
  CHECK(isSparse());
}
