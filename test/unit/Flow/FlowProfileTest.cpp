//===- FlowProfileTest.cpp - Edges, returns and runs ----------------------===//

#include "zbrs/Flow/Attribute.h"
#include "zbrs/Flow/Verdict.h"

#include "Testing.h"

#include <map>

using namespace zbrs;

asm(R"(
  .pushsection .text
  .type ladder, @function
ladder:
  je 1f   # 0
  js 1f   # 2
  jo 1f   # 4
1:
  jp ladder # 6
  ret     # 8
  .size ladder, . - ladder
  .popsection
)");

namespace {

struct Ladder {
  Ladder() : Self(require(LoadedBinary::open("/proc/self/exe"))) {
    require(Self.load(/*AllowStripped=*/false));
    auto Functions = Self.graphs().program().functions();
    auto Found = std::ranges::find(Functions, "ladder", &Function::Stem);
    REQUIRE(Found != Functions.end());
    Start = raw(Self.file().codeOffset(Found->Address).value_or(FileOffset()));
  }

  FileOffset at(uint64_t Offset) const { return FileOffset(Start + Offset); }

  FlowProfile profile(std::vector<CountedTrace> Traces) const {
    std::ranges::sort(Traces);
    return require(attribute(Self.graphs(), {.Traces = std::move(Traces)}));
  }

  LoadedBinary Self;
  uint64_t Start;
};

using Sums = std::map<std::pair<uint32_t, uint32_t>, uint64_t>;

Sums sumOf(std::span<const EdgeCount> Edges) {
  Sums Result;
  for (const EdgeCount &Edge : Edges)
    Result[{Edge.From.Offset, Edge.To.Offset}] += Edge.Count;
  return Result;
}

} // namespace

TEST_CASE_METHOD(Ladder, "runs add up to fall-throughs, and returns are kept") {
  FlowProfile Flow =
      profile({{{at(6), at(0), at(2)}, {3}},
               {{at(6), at(0), at(8)}, {4}},
               {{at(2), at(6), at(6)}, {3}},
               {{at(8), FileOffset::Outside, FileOffset::Unknown}, {4}}});
  CHECK(sumOf(Flow.Branches) == Sums{{{6, 0}, 7}, {{2, 6}, 3}});
  CHECK(sumOf(Flow.FallThroughs) ==
        Sums{{{0, 2}, 7}, {{2, 4}, 4}, {{4, 6}, 4}, {{6, 8}, 4}});
  CHECK(sumOf(Flow.Returns) == Sums{{{8, 0}, 4}});
  CHECK(Flow.Runs.size() == 3);
}

TEST_CASE_METHOD(Ladder, "fall-throughs saturate, and spare their neighbours") {
  FlowProfile Flow = profile(
      {{{at(6), at(0), at(2)}, {UINT64_MAX}}, {{at(6), at(0), at(4)}, {5}}});
  CHECK(sumOf(Flow.FallThroughs) == Sums{{{0, 2}, UINT64_MAX}, {{2, 4}, 5}});
}

TEST_CASE_METHOD(Ladder, "the verdict goes by what only one half has seen") {
  using enum Completeness::Level;
  auto Taking = [&](TraceCount First, TraceCount Second) {
    return profile({{{at(0), at(6), FileOffset::Unknown}, First},
                    {{at(2), at(6), FileOffset::Unknown}, Second}});
  };
  auto Judge = [&](uint64_t Lone, uint64_t Moments, double Depth) {
    return estimateCompleteness(Taking({10'000 - Lone, 0, 2000}, {Lone}),
                                Moments, Depth);
  };
  CHECK(Judge(0, 100, 16).Data == Enough);
  CHECK_FALSE(Judge(0, 100, 16).TimesNeeded);
  CHECK(Judge(0, 2, 256).Data == TooLittle);
  CHECK(Judge(0, 2, 256).TimesNeeded == 15);
  CHECK(Judge(120, 100, 256).Data == Enough);
  CHECK(Judge(120, 100, 16).Data == Marginal);
  CHECK(Judge(1000, 100, 16).TimesNeeded > Judge(1000, 100, 256).TimesNeeded);
  CHECK(Judge(7000, 100, 256).Data == TooLittle);
  CHECK(estimateCompleteness(Taking({100, 0, 75}, {100, 0, 25}), 100, 16)
            .HalfOverlap == 0.5);
}
