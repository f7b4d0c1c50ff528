//===- WeightTest.cpp - Weights and halves --------------------------------===//

#include "zbrs/Aggregate/Fold.h"

#include "Testing.h"

#include "zbrs/PerfData/Writer.h"

#include <numeric>
#include <sys/mman.h>
#include <unistd.h>

using namespace zbrs;

/// Folds one sample of the same branch for each of \p Weights.
static FoldedRecording foldWeights(std::span<const uint64_t> Weights) {
  FileDescriptor File;
  REQUIRE_FALSE(openUnlinked(File));
  perf_event_attr Attr{.type = PERF_TYPE_SOFTWARE};
  Attr.sample_type = perf::Writer::StackSampleType | PERF_SAMPLE_WEIGHT;
  Attr.sample_id_all = 1;
  perf::Writer Out(FileDescriptor(::dup(File.get())), "test", {{"soft", Attr}});
  Out.addMapping(
      {{1, 1}, 0},
      {.Start = RuntimeAddress(0x1000), .Size = 0x1000, .File = {"/app"}},
      PROT_EXEC, MAP_PRIVATE);
  perf::BranchEntry Entry{RuntimeAddress(0x1010), RuntimeAddress(0x1020)};
  for (auto [Index, Weight] : llvm::enumerate(Weights))
    Out.addSample({{1, 1}, (Index + 1) << 22}, Entry.To, {&Entry, 1}, Weight);
  require(Out.finish());
  return require(foldRecording(File.path(), {}));
}

TEST_CASE("a sample counts as often as its weight says, in one half") {
  std::vector<uint64_t> Weights(100);
  std::iota(Weights.begin(), Weights.end(), 1);
  FoldedRecording Folded = foldWeights(Weights);
  CHECK(Folded.Totals.Samples == 100);
  CHECK(Folded.Totals.Entries == 5050);
  CHECK(Folded.Totals.Counted == 5050);
  CHECK(Folded.Moments == 100);
  CHECK(Folded.Objects.at(0).arrivals() == 5050);
  // Dealt at random, a half has a standard deviation of 291.
  CHECK(Folded.Objects.at(0).Traces.at(0).Count.InHalf ==
        Approx(2525).margin(3 * 291));
}

TEST_CASE("counts past 32 bits keep their sum and their halves") {
  std::vector<uint64_t> Weights(140'000, UINT16_MAX);
  uint64_t Total = Weights.size() * UINT16_MAX;
  FoldedRecording Folded = foldWeights(Weights);
  CHECK(Folded.Objects.at(0).arrivals() == Total);
  CHECK(Folded.Objects.at(0).Traces.at(0).Count.InHalf ==
        Approx(Total / 2).epsilon(0.02));
}
