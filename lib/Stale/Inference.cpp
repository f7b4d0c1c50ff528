//===- Inference.cpp - Fills in the counts of a changed function ----------===//

#include "Inference.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Transforms/Utils/SampleProfileInference.h"

namespace zbrs {

llvm::SmallVector<uint32_t, 2> listSuccessors(const Cfg &Graph,
                                              uint32_t Block) {
  llvm::SmallVector<uint32_t, 2> Successors = Graph.successorsOf(Block);
  llvm::sort(Successors);
  Successors.erase(llvm::unique(Successors), Successors.end());
  return Successors;
}

/// Returns \p Roots, extended so that every block is reachable along \p Edges.
/// Each of \p Candidates is added in turn if it is still unreachable.
static std::vector<uint32_t>
completeRoots(const std::vector<llvm::SmallVector<uint32_t, 2>> &Edges,
              std::vector<uint32_t> Roots, auto &&Candidates) {
  llvm::BitVector IsReached(Edges.size());
  auto Reach = [&](std::vector<uint32_t> Work) {
    while (!Work.empty()) {
      uint32_t Block = Work.back();
      Work.pop_back();
      if (!IsReached[Block])
        llvm::append_range(Work, Edges[Block]);
      IsReached.set(Block);
    }
  };
  Reach(Roots);
  for (uint32_t Block : Candidates)
    if (!IsReached[Block])
      Reach({Roots.emplace_back(Block)});
  return Roots;
}

/// Builds the input of LLVM's flow solver, which needs every block on a path
/// from a single entry to an exit. So block 0 is an added source, the last
/// block an added sink, and block k of \p Graph becomes block k + 1.
static llvm::FlowFunction makeNetwork(const Cfg &Graph,
                                      const GraphCounts &Known) {
  auto Size = uint32_t(Graph.Blocks.size());
  llvm::FlowFunction Network;
  for (uint64_t Index = 0; Index < Size + 2; ++Index)
    Network.Blocks.push_back({Index});
  for (auto [Block, Count] : Known.Blocks)
    Network.Blocks[Block + 1] = {Block + 1, Count, /*HasUnknownWeight=*/false};

  std::vector<llvm::SmallVector<uint32_t, 2>> Forward(Size), Backward(Size);
  std::vector<uint32_t> Entries, Exits;
  for (auto [From, Block] : llvm::enumerate(Graph.Blocks)) {
    Forward[From] = listSuccessors(Graph, From);
    for (uint32_t To : Forward[From]) {
      Backward[To].push_back(From);
      auto Count = Known.Edges.find({From, To});
      bool IsUnknown = Count == Known.Edges.end();
      Network.Jumps.push_back(
          {From + 1, To + 1, IsUnknown ? 0 : Count->second, IsUnknown});
    }
    if (!From || (Block.IsEntry && Known.Blocks.contains(From)))
      Entries.push_back(From);
    if (Forward[From].empty() ||
        llvm::any_of(Graph.transfersOf(From),
                     std::mem_fn(&Transfer::IsTailCall)))
      Exits.push_back(From);
  }
  // Padding and landing pads have no predecessor. Connect them to the source by
  // unlikely edges, so that they stay cold.
  for (uint32_t To : completeRoots(Forward, Entries, llvm::seq(Size)))
    Network.Jumps.push_back({.Source = 0,
                             .Target = To + 1,
                             .IsUnlikely = To && !Known.Blocks.contains(To)});
  for (uint32_t From :
       completeRoots(Backward, Exits, llvm::reverse(llvm::seq(Size))))
    Network.Jumps.push_back({From + 1, Size + 1});
  for (llvm::FlowJump &Jump : Network.Jumps) {
    Network.Blocks[Jump.Source].SuccJumps.push_back(&Jump);
    Network.Blocks[Jump.Target].PredJumps.push_back(&Jump);
  }
  return Network;
}

GraphCounts inferFlow(const Cfg &Graph, GraphCounts Known) {
  // The solver takes about quadratic time, and its 64-bit costs can overflow.
  constexpr size_t MaxBlocks = 10'000;
  constexpr uint64_t MaxCount = uint64_t(1) << 40;
  if (Graph.Blocks.size() > MaxBlocks || Known.Blocks.empty() ||
      *llvm::max_element(llvm::make_second_range(Known.Blocks)) > MaxCount)
    return Known;

  llvm::FlowFunction Network = makeNetwork(Graph, Known);
  // Changing a known edge count costs more than changing a block count, as an
  // edge between two matched blocks is better evidence than either match.
  llvm::applyFlowInference({.EvenFlowDistribution = true,
                            .RebalanceUnknown = true,
                            .JoinIslands = true,
                            .CostBlockInc = 100,
                            .CostBlockDec = 100,
                            .CostBlockZeroInc = 100,
                            .CostBlockUnknownInc = 1,
                            .CostJumpInc = 150,
                            .CostJumpFTInc = 150,
                            .CostJumpDec = 200,
                            .CostJumpFTDec = 200,
                            .CostJumpUnknownInc = 10,
                            .CostJumpUnknownFTInc = 3},
                           Network);
  GraphCounts Inferred;
  for (const llvm::FlowJump &Jump : Network.Jumps) {
    if (!Jump.Flow || Jump.Target > Graph.Blocks.size())
      continue;
    Inferred.Blocks[Jump.Target - 1] += Jump.Flow;
    if (Jump.Source)
      Inferred.Edges[{Jump.Source - 1, Jump.Target - 1}] = Jump.Flow;
  }
  return Inferred;
}

} // namespace zbrs
