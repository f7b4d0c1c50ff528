//===- InferenceTest.cpp - Matches and flows on any graph -----------------===//

#include "Inference.h"
#include "BlockMatch.h"

#include "Testing.h"

#include <random>

using namespace zbrs;

/// It has loops with no way out, and blocks with no way in.
static Cfg makeGraph(std::minstd_rand &Random) {
  Cfg Graph;
  for (uint32_t Size = 1 + Random() % 30, Index = 0; Index < Size; ++Index) {
    Graph.Blocks.push_back({.Offset = Index,
                            .LastInstruction = Index,
                            .IsEntry = !Index,
                            .Continues = Random() % 3 > 0});
    for (auto Left = Random() % 3; Left; --Left)
      Graph.Blocks.back().Targets.push_back(Random() % Size);
  }
  return Graph;
}

TEST_CASE("an inferred flow keeps to the graph, and no block gives more than "
          "it gets") {
  std::minstd_rand Random(1);
  for (int Trial = 0; Trial < 300; ++Trial) {
    Cfg Graph = makeGraph(Random);
    GraphCounts Known;
    for (uint32_t Block = 0; Block < Graph.Blocks.size();
         Block += 1 + Random() % 3)
      Known.Blocks[Block] = 1 + Random() % 1000;
    GraphCounts Flow = inferFlow(Graph, Known);
    REQUIRE(!Flow.Blocks.empty());
    for (auto [Ends, Count] : Flow.Edges) {
      REQUIRE(
          llvm::is_contained(listSuccessors(Graph, Ends.first), Ends.second));
      REQUIRE(Flow.Blocks[Ends.first] >= Count);
      Flow.Blocks[Ends.first] -= Count;
    }
  }
}

TEST_CASE("the flow goes through a new block between two known ones") {
  Cfg Graph;
  for (uint32_t Index = 0; Index < 3; ++Index)
    Graph.Blocks.push_back(
        {.Offset = Index, .LastInstruction = Index, .Continues = true});
  CHECK(inferFlow(Graph, {{{0, 70}, {2, 70}}}).Blocks[1] == 70);
}

TEST_CASE("blocks that look the same are told apart by their neighbours") {
  auto Kind = [](uint64_t Number) { return Number << 16 | Number << 32; };
  // The two arms of a branch have changed places.
  std::vector<BlockTraits> Old{{Kind(1), 0, {1, 3}},
                               {Kind(2), 0, {2}},
                               {Kind(9)},
                               {Kind(3), 0, {4}},
                               {Kind(9)}};
  std::vector<BlockTraits> New{{Kind(1), 0, {1, 3}},
                               {Kind(3), 0, {2}},
                               {Kind(9)},
                               {Kind(2), 0, {4}},
                               {Kind(9)}};
  std::vector<uint32_t> Found;
  for (BlockMatch Match : matchBlocks(Old, New))
    Found.push_back(Match.Block);
  CHECK(Found == std::vector<uint32_t>{0, 3, 4, 1, 2});
}
