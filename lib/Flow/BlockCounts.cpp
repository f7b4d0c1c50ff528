//===- BlockCounts.cpp - How often each block ran -------------------------===//

#include "zbrs/Flow/BlockCounts.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {

static bool isLandingPad(const FlowProfile &Profile, CodeLocation At) {
  const Cfg &Graph = Profile.graphOf(At.Function);
  return !Graph.empty() && Graph.Blocks[Graph.blockAt(At.Offset)].IsLandingPad;
}

BlockCounts countBlockRuns(const FlowProfile &Profile) {
  BlockCounts In(Profile.program().functions().size()), Out(In.size());
  auto Add = [&](BlockCounts &Sums, CodeLocation At, uint64_t Count,
                 bool OnlyAtStart) {
    const Cfg &Graph = Profile.graphOf(At.Function);
    if (Graph.empty())
      return;
    uint32_t Block = Graph.blockAt(At.Offset);
    In[At.Function].resize(Graph.Blocks.size());
    Sums[At.Function].resize(Graph.Blocks.size());
    if (uint64_t &Sum = Sums[At.Function][Block];
        !OnlyAtStart || Graph.Blocks[Block].Offset == At.Offset)
      Sum = llvm::SaturatingAdd(Sum, Count);
  };
  for (const auto &[At, Count, InHalf] : Profile.IpSamples)
    Add(In, At, Count, /*OnlyAtStart=*/false);
  for (const auto &[From, To, Count, Mispredicted, InHalf] : Profile.edges()) {
    // A return from another file is in the fall-through after its call, too.
    if (To.isKnown() &&
        (From.isKnown() || !To.Offset || isLandingPad(Profile, To)))
      Add(In, To, Count, /*OnlyAtStart=*/true);
    if (From.isKnown() && From.Function == To.Function && To.Offset)
      Add(Out, From, Count, /*OnlyAtStart=*/false);
  }
  for (auto [Entering, Leaving] : llvm::zip(In, Out))
    for (auto [Runs, Left] : llvm::zip(Entering, Leaving))
      Runs = std::max(Runs, Left);
  return In;
}

} // namespace zbrs
