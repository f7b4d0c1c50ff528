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
  auto Add = [&](uint32_t Index, uint64_t Count, uint64_t Mispredicted) {
    Edges.push_back({{Id, Graph.Blocks[Index].LastInstruction},
                     {Id, Graph.Blocks[Index + 1].Offset},
                     Count,
                     Mispredicted});
  };
  // By block: the runs that start there, less those that end.
  llvm::SmallVector<__int128, 256> Changes(Graph.Blocks.size());
  for (const RunCount *Run : Runs) {
    uint32_t First = firstBlockOf(Graph, *Run), Last = Graph.blockAt(Run->End);
    Changes[First] += Run->Count;
    Changes[Last] -= Run->Count;
    if (Run->Mispredicted && First != Last)
      Add(First, 0, Run->Mispredicted);
  }
  __int128 Count = 0;
  for (auto [Index, Change] : llvm::enumerate(Changes))
    if (Count += Change; Count)
      Add(Index, uint64_t(std::min<__int128>(Count, UINT64_MAX)), 0);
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
