//===- ToFlow.cpp - From fdata or YAML to a flow profile ------------------===//

#include "zbrs/Formats/Bolt/Conversion.h"

#include <map>

namespace zbrs {

static bool liesInCode(CodeLocation At, const Binary &Program) {
  return At.isKnown() && (Program.partOf(At.Function) ||
                          At.Offset < Program.function(At.Function).PaddedSize);
}

/// Whether the graph of its source can have \p Edge.
static bool fitsGraph(const EdgeCount &Edge, const FlowProfile &Profile) {
  if (!Edge.From.isKnown())
    return true;
  const Cfg &Graph = Profile.graphOf(Edge.From.Function);
  return Graph.empty() || (Graph.startsInstruction(Edge.From.Offset) &&
                           (Edge.From.Function != Edge.To.Function ||
                            Graph.startsInstruction(Edge.To.Offset)));
}

/// Returns the function of each of \p Names, and builds their graphs.
static std::vector<FunctionId>
findFunctions(auto Names, const FunctionFinder &Finder, GraphSet &Graphs) {
  std::vector<FunctionId> Ids, Found;
  for (StringRef Name : Names)
    if (Ids.emplace_back(Finder.find(Name)) != NoFunction)
      Found.push_back(Ids.back());
  Graphs.build(Found);
  return Ids;
}

static void addRecords(const FdataProfile &Source, const FunctionFinder &Finder,
                       PlacedProfile &Placed) {
  FlowProfile &Flow = Placed.Flow;
  std::vector<FunctionId> Ids =
      findFunctions(Source.names(), Finder, *Flow.Graphs);
  auto Place = [&](FdataLocation Named, CodeLocation &At) {
    if (!Named.isKnown())
      return true;
    At = {Ids[Named.Name], Named.Offset};
    return liesInCode(At, Flow.program());
  };
  auto Tally = [&](bool Fits, uint64_t Count) {
    uint64_t &Sum = Fits ? Placed.Fitting : Placed.Unfitting;
    Sum = llvm::SaturatingAdd(Sum, Count);
    return Fits;
  };

  for (const auto &[From, To, Count, Mispredicted] : Source.branches()) {
    if (!From.isKnown() && To.Offset) // A return from another file.
      continue;
    EdgeCount Edge{{}, {}, Count, Mispredicted};
    if (Tally(Place(From, Edge.From) && Place(To, Edge.To) &&
                  fitsGraph(Edge, Flow),
              Count))
      Flow.Branches.push_back(Edge);
  }
  for (const auto &[Named, Count] : Source.samples())
    if (CodeLocation At; Tally(Named.isKnown() && Place(Named, At), Count))
      Flow.IpSamples.push_back({At, Count});
}

using OffsetLookup = llvm::function_ref<uint32_t(uint32_t, uint32_t)>;

/// Returns the records of \p Source. A location has the index of its function
/// in
/// \p Source, and what \p OffsetOf makes of that and a block's index, or
/// \p EntryOf of that and the number of a secondary entry.
static FdataRecords listRecords(const YamlProfile &Source,
                                OffsetLookup OffsetOf, OffsetLookup EntryOf,
                                bool KeepsCallOffsets) {
  FdataRecords Parts;
  std::map<uint32_t, uint32_t> IndexOfId;
  for (auto [Index, Counts] : llvm::enumerate(Source.Functions)) {
    IndexOfId[Counts.Id] = Index;
    Parts.Names.push_back(StringRef(Counts.Name).split("(*").first.str());
  }
  std::vector<uint64_t> Called(Source.Functions.size());
  for (uint32_t Index = 0; Index < Source.Functions.size(); ++Index)
    for (const YamlBlock &Counts : Source.Functions[Index].Blocks) {
      FdataLocation Start{Index, OffsetOf(Index, Counts.Index)};
      if (Source.HasIpSamples) {
        Parts.Samples.push_back({Start, Counts.Samples});
        continue;
      }
      for (const YamlSuccessor &Edge : Counts.Successors)
        if (Edge.Count)
          Parts.Branches.push_back({Start,
                                    {Index, OffsetOf(Index, Edge.Index)},
                                    Edge.Count,
                                    Edge.Mispredicted});
      for (const YamlCall &Call : Counts.Calls) {
        FdataLocation Callee;
        if (auto Found = IndexOfId.find(Call.Callee); Found != IndexOfId.end())
          Callee = {Found->second,
                    Call.Entry ? EntryOf(Found->second, Call.Entry) : 0};
        if (Callee.isKnown() && !Callee.Offset)
          Called[Callee.Name] += Call.Count;
        Parts.Branches.push_back(
            {{Index, Start.Offset + (KeepsCallOffsets ? Call.Offset : 0)},
             Callee,
             Call.Count,
             Call.Mispredicted});
      }
    }
  // What no call accounts for came from another file.
  for (uint32_t Index = 0; Index < Called.size(); ++Index)
    if (uint64_t Runs = Source.Functions[Index].Executions;
        !Source.HasIpSamples && Runs > Called[Index])
      Parts.Branches.push_back({{}, {Index, 0}, Runs - Called[Index]});
  return Parts;
}

FdataProfile flattenByIndex(const YamlProfile &Source) {
  auto Index = [](uint32_t, uint32_t Number) { return Number; };
  return FdataProfile(
      listRecords(Source, Index, Index, /*KeepsCallOffsets=*/false));
}

static void addRecords(const YamlProfile &Source, const FunctionFinder &Finder,
                       PlacedProfile &Placed) {
  // An offset that lies in no function, even with that of a call added.
  constexpr uint32_t Nowhere = 1U << 31;
  std::vector<FunctionId> Ids = findFunctions(
      llvm::map_range(Source.Functions, std::mem_fn(&YamlFunction::Name)),
      Finder, *Placed.Flow.Graphs);
  auto OffsetOf = [&](uint32_t Index, uint32_t Block) {
    if (Ids[Index] == NoFunction)
      return Nowhere;
    const Cfg &Graph = Placed.Flow.graphOf(Ids[Index]);
    if (Graph.empty())
      return 0U;
    return Graph.Blocks.size() == Source.Functions[Index].BlockCount &&
                   Block < Graph.Blocks.size()
               ? Graph.Blocks[Block].Offset
               : Nowhere;
  };
  auto EntryOf = [&](uint32_t Index, uint32_t Entry) {
    if (Ids[Index] != NoFunction)
      for (const BasicBlock &Block : Placed.Flow.graphOf(Ids[Index]).Blocks)
        if (Block.IsEntry && !Entry--)
          return Block.Offset;
    return 0U;
  };
  addRecords(FdataProfile(listRecords(Source, OffsetOf, EntryOf,
                                      /*KeepsCallOffsets=*/true)),
             Finder, Placed);
}

Expected<PlacedProfile> toFlow(const AnyProfile &Source, GraphSet &Graphs) {
  Expected<FunctionFinder> Finder = FunctionFinder::create(Graphs.program());
  if (!Finder)
    return Finder.takeError();
  PlacedProfile Placed{
      {.Graphs = &Graphs, .IsTranslated = Graphs.program().isOptimised()}};
  std::visit([&](const auto &Each) { addRecords(Each, *Finder, Placed); },
             Source);
  return Placed;
}

} // namespace zbrs
