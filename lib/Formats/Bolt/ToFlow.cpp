//===- ToFlow.cpp - From fdata or YAML to a flow profile ------------------===//

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Support/Saturating.h"

#include <map>

namespace zbrs {

static bool liesInCode(CodeLocation At, const Binary &Program) {
  return !At.isKnown() ||
         (Program.partOf(At.Function) ||
          At.Offset < Program.function(At.Function).PaddedSize);
}

/// Whether the code can have \p Edge.
static bool fitsCode(const EdgeCount &Edge, const FlowProfile &Profile) {
  if (!liesInCode(Edge.From, Profile.program()) ||
      !liesInCode(Edge.To, Profile.program()))
    return false;
  if (!Edge.From.isKnown())
    return true;
  const Cfg &Graph = Profile.graphOf(Edge.From.Function);
  return Graph.empty() || (Graph.startsInstruction(Edge.From.Offset) &&
                           (Edge.From.Function != Edge.To.Function ||
                            Graph.startsInstruction(Edge.To.Offset)));
}

/// Returns the function of each of \p Names, and builds their graphs.
static std::vector<FunctionId> findFunctions(auto Names, GraphSet &Graphs) {
  std::vector<FunctionId> Ids, Found;
  for (StringRef Name : Names)
    if (Ids.emplace_back(Graphs.program().findFunction(Name)) != NoFunction)
      Found.push_back(Ids.back());
  Graphs.build(Found);
  return Ids;
}

/// In a function that has changed, some edges still fit by chance. So this
/// drops all those that start in a function with too many \p StaleCounts.
static void
dropStaleFunctions(const std::map<FunctionId, uint64_t> &StaleCounts,
                   PlacedProfile &Result) {
  std::vector<uint64_t> Weights = Result.Flow.weighFunctions();
  std::erase_if(Result.Flow.Branches, [&](const EdgeCount &Edge) {
    auto Found = StaleCounts.find(Edge.From.Function);
    if (Found == StaleCounts.end() ||
        double(Found->second) <=
            PlacedProfile::MaxStaleShare * double(Weights[Found->first]))
      return false;
    Result.Placed -= std::min(Result.Placed, Edge.Count);
    addSaturating(Result.Stale, Edge.Count);
    return true;
  });
}

static void addRecords(const FdataProfile &Source, PlacedProfile &Result) {
  FlowProfile &Flow = Result.Flow;
  Flow.Events = Source.records().Events;
  Flow.HasBlockSources = Source.isTranslated();
  std::vector<FunctionId> Ids = findFunctions(Source.names(), *Flow.Graphs);
  auto Place = [&](FdataLocation Named) {
    return Named.isKnown() && Ids[Named.Name] != NoFunction
               ? CodeLocation{Ids[Named.Name], Named.Offset}
               : CodeLocation();
  };

  std::map<FunctionId, uint64_t> StaleCounts;
  for (const auto &[From, To, Count, Mispredicted] : Source.branches()) {
    // A record with no function at either end holds a note, such as a hash.
    if (!From.isKnown() && !To.isKnown())
      continue;
    // If one end is in a function that is gone, the other is still of use.
    EdgeCount Edge{Place(From), Place(To), Count, Mispredicted};
    if (!Edge.From.isKnown() && !Edge.To.isKnown()) {
      addSaturating(Result.Unknown, Count);
    } else if (fitsCode(Edge, Flow)) {
      addSaturating(Result.Placed, Count);
      Flow.Branches.push_back(Edge);
      Flow.HasMispredicts |= Mispredicted != 0;
    } else {
      addSaturating(Result.Stale, Count);
      if (Edge.From.isKnown())
        addSaturating(StaleCounts[Edge.From.Function], Count);
    }
  }
  dropStaleFunctions(StaleCounts, Result);

  for (const auto &[Named, Count] : Source.samples()) {
    CodeLocation At = Place(Named);
    bool Fits = At.isKnown() && liesInCode(At, Flow.program());
    addSaturating(Fits           ? Result.Placed
                  : At.isKnown() ? Result.Stale
                                 : Result.Unknown,
                  Count);
    if (Fits)
      Flow.IpSamples.push_back({At, Count});
  }
  for (const auto &[Named, Data, Count] : Source.loads())
    if (CodeLocation At = Place(Named); At.isKnown() && Data.isKnown())
      Flow.Loads.push_back({At, Source.names()[Data.Name], Data.Offset, Count});
}

namespace {
/// What of a function in a YAML profile a number stands for.
enum class Numbered : uint8_t { BlockStart, BlockEnd, SecondaryEntry };
} // namespace

/// Returns the records of \p Source. A location has the index of its function
/// in \p Source, and the offset that \p OffsetOf gives for a number in it.
static FdataRecords
listRecords(const YamlProfile &Source,
            llvm::function_ref<uint32_t(uint32_t, Numbered, uint32_t)> OffsetOf,
            bool KeepsCallOffsets) {
  using enum Numbered;
  FdataRecords Parts{.Events = Source.Events};
  std::map<uint32_t, uint32_t> IndexOfId;
  for (auto [Index, Counts] : llvm::enumerate(Source.Functions)) {
    IndexOfId[Counts.Id] = Index;
    Parts.Names.push_back(withoutAliasCount(Counts.Name).str());
  }
  std::vector<uint64_t> Called(Source.Functions.size());
  for (uint32_t Index = 0; Index < Source.Functions.size(); ++Index)
    for (const YamlBlock &Counts : Source.Functions[Index].Blocks) {
      FdataLocation Start{Index, OffsetOf(Index, BlockStart, Counts.Index)};
      if (Source.HasIpSamples) {
        Parts.Samples.push_back({Start, Counts.Samples});
        continue;
      }
      for (const YamlSuccessor &Edge : Counts.Successors)
        if (Edge.Count)
          Parts.Branches.push_back(
              {{Index, OffsetOf(Index, BlockEnd, Counts.Index)},
               {Index, OffsetOf(Index, BlockStart, Edge.Index)},
               Edge.Count,
               Edge.Mispredicted});
      for (const YamlCall &Call : Counts.Calls) {
        FdataLocation Callee;
        if (auto Found = IndexOfId.find(Call.Callee); Found != IndexOfId.end())
          Callee = {Found->second,
                    Call.Entry
                        ? OffsetOf(Found->second, SecondaryEntry, Call.Entry)
                        : 0};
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
  auto Index = [](uint32_t, Numbered, uint32_t Number) { return Number; };
  return FdataProfile(listRecords(Source, Index, /*KeepsCallOffsets=*/false));
}

static void addRecords(const YamlProfile &Source, PlacedProfile &Placed) {
  // An offset that lies in no function, even with that of a call added.
  constexpr uint32_t Nowhere = 1U << 31;
  std::vector<FunctionId> Ids = findFunctions(
      llvm::map_range(Source.Functions, std::mem_fn(&YamlFunction::Name)),
      *Placed.Flow.Graphs);
  auto OffsetOf = [&](uint32_t Index, Numbered What, uint32_t Number) {
    if (Ids[Index] == NoFunction)
      return Nowhere;
    const Cfg &Graph = Placed.Flow.graphOf(Ids[Index]);
    if (What == Numbered::SecondaryEntry)
      for (const BasicBlock &Block : Graph.Blocks)
        if (Block.IsEntry && !Number--)
          return Block.Offset;
    if (What == Numbered::SecondaryEntry || Graph.empty())
      return 0U;
    if (Graph.Blocks.size() != Source.Functions[Index].BlockCount ||
        Number >= Graph.Blocks.size())
      return Nowhere;
    const BasicBlock &Block = Graph.Blocks[Number];
    return What == Numbered::BlockEnd ? Block.LastInstruction : Block.Offset;
  };
  addRecords(FdataProfile(listRecords(Source, OffsetOf,
                                      /*KeepsCallOffsets=*/true)),
             Placed);
}

PlacedProfile toFlow(const AnyProfile &Source, GraphSet &Graphs) {
  PlacedProfile Placed{
      {.Graphs = &Graphs, .IsTranslated = Graphs.program().isOptimised()}};
  std::visit([&](const auto &Each) { addRecords(Each, Placed); }, Source);
  return Placed;
}

} // namespace zbrs
