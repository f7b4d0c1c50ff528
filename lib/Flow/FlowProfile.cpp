//===- FlowProfile.cpp - Counts on a binary's own graphs ------------------===//

#include "zbrs/Flow/FlowProfile.h"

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
    auto &[From, To, Count, Mispredicted] = Edge;
    if (!From.isKnown() && To.Offset)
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

} // namespace zbrs
