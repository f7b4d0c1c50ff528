//===- WeightTest.cpp - Weights and halves --------------------------------===//

#include "zbrs/Aggregate/Fold.h"

#include "Testing.h"

#include "zbrs/PerfData/Writer.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace zbrs;

TEST_CASE("a sample counts as often as its weight says, in one half") {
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
  for (uint64_t Weight = 1; Weight <= 100; ++Weight)
    Out.addSample({{1, 1}, Weight << 22}, Entry.To, {&Entry, 1}, Weight);
  require(Out.finish());

  FoldedRecording Folded = require(foldRecording(File.path(), {}));
  CHECK(Folded.Totals.Samples == 100);
  CHECK(Folded.Totals.Entries == 5050);
  CHECK(Folded.Totals.Counted == 5050);
  CHECK(Folded.Moments == 100);
  CHECK(Folded.Objects.at(0).arrivals() == 5050);
  // Dealt at random, a half has a standard deviation of 291.
  CHECK(Folded.Objects.at(0).Traces.at(0).Count.InHalf ==
        Approx(2525).margin(3 * 291));
}
