//===- BranchCounter.cpp - From edges to counts of branch instructions ----===//

#include "BranchCounter.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {

BranchCounter::BranchCounter(const FlowProfile &Profile,
                             std::span<const EdgeCount> Edges)
    : Profile(Profile), Tallies(Profile.program().functions().size()),
      SeesNotTaken(Profile.hasRuns() || Profile.Quality.Lookaheads) {
  for (const EdgeCount &Edge : Edges)
    add(Edge);
}

void BranchCounter::count(const EdgeCount &Edge, const Transfer &Source,
                          bool IsTaken, bool IsBlamed) {
  const std::vector<Transfer> &All =
      Profile.graphOf(Edge.From.Function).Transfers;
  Tallies[Edge.From.Function].resize(All.size());
  Tally &Sum = Tallies[Edge.From.Function][&Source - All.data()];
  Sum = {
      llvm::SaturatingAdd(Sum.Executions, Edge.Count),
      llvm::SaturatingAdd(Sum.Taken, IsTaken ? Edge.Count : 0),
      llvm::SaturatingAdd(Sum.Mispredicted, IsBlamed ? Edge.Mispredicted : 0)};
  SeesNotTaken |= !IsTaken;
}

void BranchCounter::add(const EdgeCount &Edge) {
  if (!Edge.From.isKnown() || !Edge.Count)
    return;
  const Cfg &Graph = Profile.graphOf(Edge.From.Function);
  if (Graph.empty())
    return;
  uint32_t Block = Graph.blockAt(Edge.From.Offset);
  bool StaysInside = Edge.From.Function == Edge.To.Function;
  const Transfer *Here = Graph.transferAt(Edge.From.Offset);
  if (Here && isCall(Here->Kind) && (!StaysInside || !Edge.To.Offset))
    return count(Edge, *Here, /*IsTaken=*/true, /*IsBlamed=*/true);

  // A block may end in a conditional branch and then a jump.
  for (const Transfer &Exit : Graph.transfersOf(Block)) {
    if (Exit.Kind == TransferKind::Jump ||
        Exit.Kind == TransferKind::IndirectJump)
      return count(Edge, Exit, /*IsTaken=*/true, /*IsBlamed=*/true);
    if (Exit.Kind != TransferKind::Conditional)
      continue;
    bool IsTaken = Exit.Target == Profile.program().addressOf(Edge.To);
    count(Edge, Exit, IsTaken,
          IsTaken || Exit.Offset == Graph.Blocks[Block].LastInstruction);
    if (IsTaken)
      return;
  }
}

} // namespace zbrs
