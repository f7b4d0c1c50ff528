//===- PlacedProfile.cpp - A profile laid over the code -------------------===//

#include "zbrs/Report/PlacedProfile.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

const Cfg &GraphCache::graphOf(FunctionId Id) {
  if (Program.partOf(Id) || Graphs.contains(Id))
    return Graphs[Id];
  std::vector<FunctionId> Family = Program.familyOf(Id);
  std::vector<Cfg> Built = buildCfgs(Program, Decode, Family);
  for (size_t Member = 0; Member < Family.size(); ++Member)
    Graphs[Family[Member]] = std::move(Built[Member]);
  return Graphs[Id];
}

namespace {

class FunctionFinder {
public:
  explicit FunctionFinder(const Binary &Program) {
    for (auto [Id, Each] : llvm::enumerate(Program.functions())) {
      ByName.try_emplace(Each.name(), Id);
      if (auto [Entry, IsNew] = ByStem.try_emplace(Each.Stem, Id); !IsNew)
        Entry->second = Location::NoFunction;
    }
  }

  /// BOLT may add "(*2)" to a name with aliases, and spell a local with its
  /// file, as "name/file.c/1".
  FunctionId find(StringRef Name) const {
    Name = Name.split("(*").first;
    if (auto Found = ByName.find(Name); Found != ByName.end())
      return Found->second;
    auto Found = ByStem.find(Name.split('/').first);
    return Found == ByStem.end() ? Location::NoFunction : Found->second;
  }

private:
  llvm::StringMap<FunctionId> ByName;
  llvm::StringMap<FunctionId> ByStem; ///< NoFunction if several have it.
};

} // namespace

static void tally(PlacedProfile &Placed, bool Fits, uint64_t Count) {
  uint64_t &Sum = Fits ? Placed.Fitting : Placed.Unfitting;
  Sum = llvm::SaturatingAdd(Sum, Count);
}

static bool liesInCode(Location Place, GraphCache &Graphs) {
  if (!Place.isKnown())
    return false;
  const Binary &Program = Graphs.program();
  return Program.partOf(Place.Function) ||
         Place.Offset < Program.function(Place.Function).PaddedSize;
}

/// Returns false if \p Edge is none that the graph of its source can have.
static bool settleSource(BranchRecord &Edge, GraphCache &Graphs) {
  if (!Edge.From.isKnown())
    return true;
  const Cfg &Graph = Graphs.graphOf(Edge.From.Function);
  if (Graph.empty())
    return true;
  if (!Graph.startsInstruction(Edge.From.Offset))
    return false;
  if (Edge.From.Function != Edge.To.Function || !Edge.To.Offset)
    return true;
  if (!Graph.startsInstruction(Edge.To.Offset))
    return false;
  Edge.From.Offset =
      Graph.Blocks[Graph.blockAt(Edge.From.Offset)].LastInstruction;
  return true;
}

PlacedProfile placeProfile(const Profile &Source, GraphCache &Graphs) {
  FunctionFinder Finder(Graphs.program());
  std::vector<FunctionId> Ids;
  for (StringRef Name : Source.names())
    Ids.push_back(Finder.find(Name));
  auto Place = [&](Location &At) {
    if (!At.isKnown())
      return true;
    At.Function = Ids[At.Function];
    return liesInCode(At, Graphs);
  };

  PlacedProfile Placed;
  for (BranchRecord Edge : Source.branches()) {
    // This is a return from another file. Other returns have no records, and
    // YAML has none for these.
    if (!Edge.From.isKnown() && Edge.To.Offset)
      continue;
    bool Fits =
        Place(Edge.From) && Place(Edge.To) && settleSource(Edge, Graphs);
    tally(Placed, Fits, Edge.Count);
    if (Fits)
      Placed.Branches.push_back(Edge);
  }
  for (SampleRecord Sample : Source.samples()) {
    bool Fits = Sample.At.isKnown() && Place(Sample.At);
    tally(Placed, Fits, Sample.Count);
    if (Fits)
      Placed.Samples.push_back(Sample);
  }
  return Placed;
}

/// Returns the records of \p Source. A Location has the index of its function
/// in \p Source, and what \p OffsetOf makes of that and a block's index.
static ProfileParts
listRecords(const BlockProfile &Source,
            llvm::function_ref<uint32_t(uint32_t, uint32_t)> OffsetOf,
            bool KeepsCallOffsets) {
  ProfileParts Parts;
  std::map<uint32_t, uint32_t> IndexOfId;
  for (auto [Index, Counts] : llvm::enumerate(Source.Functions)) {
    IndexOfId[Counts.Id] = Index;
    Parts.Names.push_back(StringRef(Counts.Name).split("(*").first.str());
  }
  std::vector<uint64_t> Called(Source.Functions.size());
  for (uint32_t Index = 0; Index < Source.Functions.size(); ++Index)
    for (const BlockCounts &Counts : Source.Functions[Index].Blocks) {
      Location Start{Index, OffsetOf(Index, Counts.Index)};
      if (Source.IsPlain) {
        Parts.Samples.push_back({Start, Counts.Samples});
        continue;
      }
      for (const SuccessorCount &Edge : Counts.Successors)
        if (Edge.Count)
          Parts.Branches.push_back({Start,
                                    {Index, OffsetOf(Index, Edge.Index)},
                                    Edge.Count,
                                    Edge.Mispredicted});
      for (const CallCount &Call : Counts.Calls) {
        Location Callee;
        if (auto Found = IndexOfId.find(Call.Callee); Found != IndexOfId.end())
          Called[Callee.Function = Found->second] += Call.Count;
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
        !Source.IsPlain && Runs > Called[Index])
      Parts.Branches.push_back({{}, {Index, 0}, Runs - Called[Index]});
  return Parts;
}

Profile flattenByIndex(const BlockProfile &Source) {
  return Profile(listRecords(
      Source, [](uint32_t, uint32_t Block) { return Block; },
      /*KeepsCallOffsets=*/false));
}

PlacedProfile placeProfile(const BlockProfile &Source, GraphCache &Graphs) {
  // An offset that lies in no function, even with that of a call added.
  constexpr uint32_t Nowhere = 1U << 31;
  FunctionFinder Finder(Graphs.program());
  std::vector<FunctionId> Ids;
  Ids.reserve(Source.Functions.size());
  for (const FunctionCounts &Counts : Source.Functions)
    Ids.push_back(Finder.find(Counts.Name));
  auto OffsetOf = [&](uint32_t Index, uint32_t Block) {
    if (Ids[Index] == Location::NoFunction)
      return Nowhere;
    const Cfg &Graph = Graphs.graphOf(Ids[Index]);
    if (Graph.empty())
      return 0U;
    return Graph.Blocks.size() == Source.Functions[Index].BlockCount &&
                   Block < Graph.Blocks.size()
               ? Graph.Blocks[Block].Offset
               : Nowhere;
  };
  return placeProfile(
      Profile(listRecords(Source, OffsetOf, /*KeepsCallOffsets=*/true)),
      Graphs);
}

Profile nameProfile(PlacedProfile Placed, const Binary &Program) {
  ProfileParts Parts{.Branches = std::move(Placed.Branches),
                     .Samples = std::move(Placed.Samples)};
  std::map<FunctionId, uint32_t> IndexOfId;
  Parts.forEachLocation([&](Location &Place) {
    auto [Entry, IsNew] =
        IndexOfId.try_emplace(Place.Function, Parts.Names.size());
    if (IsNew)
      Parts.Names.push_back(Program.function(Place.Function).name());
    Place.Function = Entry->second;
  });
  return Profile(std::move(Parts));
}

} // namespace zbrs
