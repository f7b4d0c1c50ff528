//===- FallThroughs.cpp - From straight runs to edges ---------------------===//

#include "FallThroughs.h"

#include "JoinLists.h"

#include <tbb/parallel_for.h>

#include <numeric>

namespace zbrs {

/// Coming back from a call that ends a block crosses the edge out of it. A
/// branch from another file may be such a return, unless it lands where calls
/// and exceptions do (DataAggregator::getFallthroughsInTrace in BOLT).
static uint32_t firstBlockOf(const Cfg &Graph, const RunCount &Run) {
  uint32_t Index = Graph.blockAt(Run.Start.Offset);
  const BasicBlock &First = Graph.Blocks[Index];
  bool FollowsCall =
      Run.IsFromOutside && Index && First.Offset == Run.Start.Offset &&
      Graph.Blocks[Index - 1].EndsInCall &&
      (Run.IsAfterReturn || !(First.IsEntry || First.IsLandingPad));
  return Index - FollowsCall;
}

/// All of \p Runs are in one function.
static void addFallThroughs(const Cfg &Graph,
                            std::span<const RunCount *const> Runs,
                            std::vector<EdgeCount> &Edges) {
  FunctionId Id = Runs.front()->Start.Function;
  auto Add = [&](uint32_t Index) -> EdgeCount & {
    return Edges.emplace_back(
        EdgeCount{{Id, Graph.Blocks[Index].LastInstruction},
                  {Id, Graph.Blocks[Index + 1].Offset},
                  0});
  };
  // By block: the runs that start there, less those that end.
  llvm::SmallVector<__int128, 256> Changes(Graph.Blocks.size());
  llvm::SmallVector<uint64_t, 256> HalfChanges(Graph.Blocks.size());
  for (const RunCount *Run : Runs) {
    uint32_t First = firstBlockOf(Graph, *Run), Last = Graph.blockAt(Run->End);
    Changes[First] += Run->Count;
    Changes[Last] -= Run->Count;
    HalfChanges[First] += Run->InHalf;
    HalfChanges[Last] -= Run->InHalf;
    if (Run->Mispredicted && First != Last)
      Add(First).Mispredicted = Run->Mispredicted;
  }
  __int128 Count = 0;
  uint64_t InHalf = 0;
  for (auto [Index, Change] : llvm::enumerate(Changes)) {
    InHalf += HalfChanges[Index];
    if (Count += Change; Count) {
      EdgeCount &Edge = Add(Index);
      Edge.Count = uint64_t(std::min<__int128>(Count, UINT64_MAX));
      Edge.InHalf = InHalf;
    }
  }
}

std::vector<EdgeCount> countFallThroughs(const GraphSet &Graphs,
                                         std::span<const RunCount> Runs) {
  // A counting sort, after which Bounds[Id] is where those of Id start.
  size_t Functions = Graphs.program().functions().size();
  std::vector<size_t> Bounds(Functions + 1);
  for (const RunCount &Run : Runs)
    ++Bounds[Run.Start.Function];
  std::partial_sum(Bounds.begin(), Bounds.end(), Bounds.begin());
  std::vector<const RunCount *> Sorted(Runs.size());
  for (const RunCount &Run : llvm::reverse(Runs))
    Sorted[--Bounds[Run.Start.Function]] = &Run;

  constexpr size_t SliceSize = 512;
  std::vector<std::vector<EdgeCount>> Slices(
      llvm::divideCeil(Functions, SliceSize));
  tbb::parallel_for(size_t(0), Slices.size(), [&](size_t Slice) {
    size_t End = std::min(Functions, (Slice + 1) * SliceSize);
    for (size_t Id = Slice * SliceSize; Id < End; ++Id)
      if (size_t Size = Bounds[Id + 1] - Bounds[Id])
        addFallThroughs(Graphs[Id], {&Sorted[Bounds[Id]], Size}, Slices[Slice]);
  });
  return joinLists(Slices, std::identity());
}

} // namespace zbrs
