//===- FlowProfile.cpp - Counts on a binary's own graphs ------------------===//

#include "zbrs/Flow/FlowProfile.h"

#include "zbrs/Support/Saturating.h"

namespace zbrs {

std::vector<FunctionId> FlowProfile::listFunctions() const {
  llvm::BitVector IsNamed(program().functions().size());
  for (const std::vector<EdgeCount> *Edges : {&Branches, &FallThroughs})
    for (const EdgeCount &Edge : *Edges)
      for (CodeLocation End : {Edge.From, Edge.To})
        if (End.isKnown())
          IsNamed.set(End.Function);
  for (const SampleCount &Sample : IpSamples)
    IsNamed.set(Sample.At.Function);
  return {IsNamed.set_bits_begin(), IsNamed.set_bits_end()};
}

std::vector<EdgeCount> FlowProfile::listBlockEdges() const {
  std::vector<EdgeCount> Edges;
  Edges.reserve(Branches.size() + FallThroughs.size());
  for (EdgeCount Edge : edges()) {
    auto &[From, To, Count, Mispredicted, InHalf] = Edge;
    if (Edge.isReturnFromOutside())
      continue;
    if (From.Function == To.Function && To.Offset)
      if (const Cfg &Graph = graphOf(From.Function); !Graph.empty())
        From.Offset = Graph.Blocks[Graph.blockAt(From.Offset)].LastInstruction;
    Edges.push_back(Edge);
  }
  return Edges;
}

const Cfg &FlowProfile::graphOf(FunctionId Id) const {
  static const Cfg NoGraph;
  return IsTranslated && program().partOf(Id) ? NoGraph : (*Graphs)[Id];
}

std::vector<uint64_t> FlowProfile::weighFunctions() const {
  std::vector<uint64_t> Weights(program().functions().size());
  for (const auto &[From, To, Count, Mispredicted, InHalf] : edges()) {
    if (From.isKnown())
      addSaturating(Weights[From.Function], Count);
    if (To.isKnown() && To.Function != From.Function)
      addSaturating(Weights[To.Function], Count);
  }
  for (const auto &[At, Count, InHalf] : IpSamples)
    addSaturating(Weights[At.Function], Count);
  return Weights;
}

uint64_t FlowProfile::weight() const {
  uint64_t Sum = 0;
  for (uint64_t Weight : weighFunctions())
    addSaturating(Sum, Weight);
  return Sum;
}

void FlowProfile::add(FlowProfile Other) {
  if (empty()) {
    *this = std::move(Other);
    return;
  }
  llvm::append_range(Branches, Other.Branches);
  llvm::append_range(IpSamples, Other.IpSamples);
  llvm::append_range(Loads, Other.Loads);
  llvm::append_range(Events, Other.Events);
  if (hasRuns() && Other.hasRuns()) {
    llvm::append_range(FallThroughs, Other.FallThroughs);
    llvm::append_range(Runs, Other.Runs);
    llvm::append_range(Returns, Other.Returns);
  } else {
    llvm::append_range(Branches, std::exchange(FallThroughs, {}));
    llvm::append_range(Branches, Other.FallThroughs);
    Runs.clear();
    Returns.clear();
  }
  Stats += Other.Stats;
  HasBlockSources |= Other.HasBlockSources;
  HasMispredicts |= Other.HasMispredicts;
  // The sum of many inputs must take no more memory than one of them.
  coalesce(Branches);
  coalesce(FallThroughs);
  llvm::sort(Events);
  Events.erase(llvm::unique(Events), Events.end());
}

void coalesce(std::vector<EdgeCount> &Edges, std::span<const uint32_t> Ranks) {
  auto KeyOf = [&](CodeLocation At) {
    uint64_t Rank =
        At.Function < Ranks.size() ? Ranks[At.Function] : At.Function;
    return Rank << 32 | At.Offset;
  };
  std::ranges::sort(Edges, {}, [&](const EdgeCount &Edge) {
    return std::pair(KeyOf(Edge.From), KeyOf(Edge.To));
  });
  size_t Kept = 0;
  for (const EdgeCount &Next : Edges)
    if (Kept && Edges[Kept - 1].From == Next.From &&
        Edges[Kept - 1].To == Next.To) {
      addSaturating(Edges[Kept - 1].Count, Next.Count);
      addSaturating(Edges[Kept - 1].Mispredicted, Next.Mispredicted);
      addSaturating(Edges[Kept - 1].InHalf, Next.InHalf);
    } else {
      Edges[Kept++] = Next;
    }
  Edges.resize(Kept);
}

} // namespace zbrs
