//===- FallThroughs.cpp - From straight runs to edges ---------------------===//

#include "FallThroughs.h"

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

std::vector<EdgeCount> countFallThroughs(const GraphSet &Graphs,
                                         std::span<const RunCount> Runs) {
  std::vector<EdgeCount> Edges;
  auto Add = [&](FunctionId Id, uint32_t Index, uint64_t Count,
                 uint64_t Mispredicted) {
    const std::vector<BasicBlock> &Blocks = Graphs[Id].Blocks;
    Edges.push_back({{Id, Blocks[Index].LastInstruction},
                     {Id, Blocks[Index + 1].Offset},
                     Count,
                     Mispredicted});
  };

  // By function and block: the runs that start there, less those that end.
  std::vector<std::vector<__int128>> Changes(
      Graphs.program().functions().size());
  for (const RunCount &Run : Runs) {
    FunctionId Id = Run.Start.Function;
    const Cfg &Graph = Graphs[Id];
    uint32_t First = firstBlockOf(Graph, Run), Last = Graph.blockAt(Run.End);
    if (First == Last)
      continue;
    Changes[Id].resize(Graph.Blocks.size());
    Changes[Id][First] += Run.Count;
    Changes[Id][Last] -= Run.Count;
    if (Run.Mispredicted)
      Add(Id, First, 0, Run.Mispredicted);
  }

  for (auto [Id, ByBlock] : llvm::enumerate(Changes)) {
    __int128 Count = 0;
    for (auto [Index, Change] : llvm::enumerate(ByBlock))
      if (Count += Change; Count)
        Add(Id, Index, uint64_t(std::min<__int128>(Count, UINT64_MAX)), 0);
  }
  return Edges;
}

} // namespace zbrs
