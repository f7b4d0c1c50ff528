//===- Carry.cpp - Moves a profile to another build -----------------------===//

#include "zbrs/Stale/Carry.h"

#include "FunctionMatch.h"
#include "Inference.h"

#include "zbrs/Formats/Bolt/Conversion.h"

#include <set>
#include <tbb/parallel_for.h>

namespace zbrs {

namespace {

using FunctionsById = std::map<uint32_t, FunctionId>;

/// Transfers one function's counts from the old profile to the new CFG.
class FunctionCarrier {
public:
  FunctionCarrier(const YamlFunction &Old, const FunctionMatch &Match,
                  GraphSet &Graphs, const FunctionsById &Callees)
      : Old(Old), Match(Match), Program(Graphs.program()),
        Graph(Graphs[Match.Id]), Callees(Callees), Result{{&Graphs}} {}

  CarriedProfile run(bool HasIpSamples) &&;

private:
  bool isRecognised() const;
  BlockMatch matchOf(uint32_t OldIndex) const;
  std::vector<uint64_t> countOldBlocks() const;
  GraphCounts placeEdges();
  const Transfer *findSite(const YamlCall &Call, uint32_t Block,
                           FunctionId Callee) const;
  void addCall(const Transfer &Site, FunctionId Callee, uint64_t Count);
  void placeCalls();
  void inferCalls(const GraphCounts &Flow);
  void addUnknownEdges(const GraphCounts &Known, GraphCounts &Flow) const;
  void placeSamples();

  const YamlFunction &Old;
  const FunctionMatch &Match;
  const Binary &Program;
  const Cfg &Graph;
  const FunctionsById &Callees;
  std::set<const Transfer *> CountedSites;
  CarriedProfile Result;
};

} // namespace

/// Whether enough blocks match to use the old counts: a quarter of them. Small
/// functions always pass, as one edit can change all their blocks.
bool FunctionCarrier::isRecognised() const {
  constexpr size_t MostInSmall = 4;
  return !Graph.empty() && !Match.Blocks.empty() &&
         (Match.Blocks.size() <= MostInSmall ||
          4 * llvm::count_if(Match.Blocks, std::mem_fn(&BlockMatch::IsAlike)) >=
              std::ssize(Match.Blocks));
}

BlockMatch FunctionCarrier::matchOf(uint32_t OldIndex) const {
  uint32_t Position = findListed(Old, OldIndex);
  return Position == NoBlock ? BlockMatch() : Match.Blocks[Position];
}

std::vector<uint64_t> FunctionCarrier::countOldBlocks() const {
  std::vector<uint64_t> In(Old.Blocks.size()), Out(In);
  for (auto [Position, Block] : llvm::enumerate(Old.Blocks)) {
    In[Position] += Block.Index ? Block.Executions : Old.Executions;
    for (const YamlSuccessor &Edge : Block.Successors) {
      Out[Position] += Edge.Count;
      if (uint32_t To = findListed(Old, Edge.Index); To != NoBlock)
        In[To] += Edge.Count;
    }
  }
  for (auto [Entered, Left] : llvm::zip(In, Out))
    Entered = std::max(Entered, Left);
  return In;
}

GraphCounts FunctionCarrier::placeEdges() {
  GraphCounts Known;
  std::vector<uint64_t> Counts = countOldBlocks();
  for (auto [Block, From, Count] :
       llvm::zip(Old.Blocks, Match.Blocks, Counts)) {
    if (From.Block == NoBlock || !Count)
      continue;
    Known.Blocks[From.Block] = Count;
    llvm::SmallVector<uint32_t, 2> Successors =
        listSuccessors(Graph, From.Block);
    bool AreAllFound = From.IsAlike;
    for (const YamlSuccessor &Edge : Block.Successors) {
      if (!Edge.Count)
        continue;
      BlockMatch To = matchOf(Edge.Index);
      if (!llvm::binary_search(Successors, To.Block)) {
        AreAllFound = false;
        continue;
      }
      Known.Edges[{From.Block, To.Block}] += Edge.Count;
      if (From.IsAlike && To.IsAlike)
        Result.Match.Exact += double(Edge.Count);
    }
    // The block is unchanged, so its edges without a count never ran.
    if (AreAllFound && !Block.Successors.empty())
      for (uint32_t To : Successors)
        Known.Edges.try_emplace({From.Block, To}, 0);
  }
  // If no block was matched, keep the function hot through its entry block.
  if (Known.Blocks.empty())
    Known.Blocks[0] = *llvm::max_element(Counts);
  return Known;
}

const Transfer *FunctionCarrier::findSite(const YamlCall &Call, uint32_t Block,
                                          FunctionId Callee) const {
  const BasicBlock &Home = Graph.Blocks[Block];
  auto Distance = [&](const Transfer *Site) {
    return llvm::AbsoluteDifference(Site->Offset - Home.Offset, Call.Offset);
  };
  const Transfer *Nearest = nullptr;
  for (const Transfer &Site : Graph.transfersOf(Block)) {
    // In unchanged code, accept a call at the same offset whatever its target:
    // the callee may have been matched to another function of the same name.
    bool Fits = isDirect(Site.Kind)
                    ? Program.functionAt(Site.Target) == Callee ||
                          (Match.IsSameCode && !Distance(&Site) &&
                           (isCall(Site.Kind) || Site.IsTailCall))
                    : Site.Kind == TransferKind::IndirectCall ||
                          Site.Kind == TransferKind::IndirectJump;
    if (Fits && (!Nearest || Distance(&Site) < Distance(Nearest)))
      Nearest = &Site;
  }
  // Accept an indirect call only near the old offset, lest it get the count of
  // a direct call that has since been inlined.
  if (Nearest && !isDirect(Nearest->Kind) &&
      Distance(Nearest) > (Match.IsSameCode ? 16 : 8))
    return nullptr;
  return Nearest;
}

void FunctionCarrier::addCall(const Transfer &Site, FunctionId Callee,
                              uint64_t Count) {
  CountedSites.insert(&Site);
  Result.Flow.Branches.push_back(
      {{Match.Id, Site.Offset},
       isDirect(Site.Kind) ? Program.place(Site.Target) : CodeLocation{Callee},
       Count});
}

void FunctionCarrier::placeCalls() {
  for (auto [Block, Home] : llvm::zip(Old.Blocks, Match.Blocks))
    for (const YamlCall &Call : Block.Calls) {
      auto Known = Callees.find(Call.Callee);
      FunctionId Callee = Known == Callees.end() ? NoFunction : Known->second;
      if (const Transfer *Site = Home.Block == NoBlock
                                     ? nullptr
                                     : findSite(Call, Home.Block, Callee)) {
        addCall(*Site, Callee, Call.Count);
        Result.Match.Exact += double(Call.Count);
      }
    }
}

void FunctionCarrier::inferCalls(const GraphCounts &Flow) {
  for (const Transfer &Site : Graph.Transfers)
    if (auto Block = Flow.Blocks.find(Graph.blockAt(Site.Offset));
        Block != Flow.Blocks.end() && !CountedSites.contains(&Site) &&
        (Site.Kind == TransferKind::Call ||
         (Site.Kind == TransferKind::Jump && Site.IsTailCall)))
      addCall(Site, NoFunction, Block->second);
}

/// Gives each edge that has no known or inferred count a fraction of its source
/// block's count. Treating hot new code as cold costs more than the reverse.
void FunctionCarrier::addUnknownEdges(const GraphCounts &Known,
                                      GraphCounts &Flow) const {
  constexpr uint64_t Fraction = 16;
  for (auto [From, Count] : Flow.Blocks)
    for (uint32_t To : listSuccessors(Graph, From))
      if (!Known.Edges.contains({From, To}))
        Flow.Edges.try_emplace({From, To}, Count / Fraction);
}

void FunctionCarrier::placeSamples() {
  if (Old.Blocks.empty())
    Result.Flow.IpSamples.push_back({{Match.Id}, Old.Executions});
  for (auto [Block, Home] : llvm::zip(Old.Blocks, Match.Blocks)) {
    Result.Flow.IpSamples.push_back(
        {{Match.Id,
          Home.Block == NoBlock ? 0 : Graph.Blocks[Home.Block].Offset},
         Block.Samples});
    Result.Match.Exact += Home.IsAlike ? double(Block.Samples) : 0;
  }
}

CarriedProfile FunctionCarrier::run(bool HasIpSamples) && {
  auto Weight = double(weightOf(Old));
  if (HasIpSamples) {
    placeSamples();
  } else if (isRecognised()) {
    GraphCounts Flow = placeEdges();
    placeCalls();
    if (!Match.IsSameCode) {
      GraphCounts Known = Flow;
      Flow = inferFlow(Graph, Known);
      inferCalls(Flow);
      addUnknownEdges(Known, Flow);
    }
    for (auto [Ends, Count] : Flow.Edges)
      if (Count)
        Result.Flow.Branches.push_back(
            {{Match.Id, Graph.Blocks[Ends.first].LastInstruction},
             {Match.Id, Graph.Blocks[Ends.second].Offset},
             Count});
  } else if (!Match.IsSameCode) {
    Result.Match.Lost = Weight;
  }
  if (Match.IsSameCode)
    Result.Match.Exact = Weight;
  Result.Match.Inferred = Weight - Result.Match.Exact - Result.Match.Lost;
  return std::move(Result);
}

/// Returns, by FunctionId, how often the edges of \p Parts enter each function.
static std::vector<uint64_t> countCalls(const Binary &Program,
                                        std::span<const CarriedProfile> Parts) {
  std::vector<uint64_t> Called(Program.functions().size());
  for (const CarriedProfile &Part : Parts)
    for (const EdgeCount &Edge : Part.Flow.Branches)
      if (Edge.To.isKnown() && !Edge.To.Offset)
        Called[Edge.To.Function] += Edge.Count;
  return Called;
}

/// Drops the counts of functions that are still in the binary but have lost
/// their callers, as when every call has been inlined.
static void dropDeadFunctions(const YamlProfile &Old, const Binary &Program,
                              const llvm::BitVector &IsReferenced,
                              std::span<FunctionMatch> Matches,
                              std::span<CarriedProfile> Parts) {
  std::map<uint32_t, uint64_t> WasCalled;
  for (const YamlFunction &Counts : Old.Functions)
    for (const YamlBlock &Block : Counts.Blocks)
      for (const YamlCall &Call : Block.Calls)
        WasCalled[Call.Callee] += Call.Count;
  std::vector<uint64_t> IsCalled = countCalls(Program, Parts);
  llvm::BitVector IsDead(IsReferenced.size());
  for (auto [Counts, Match, Part] : llvm::zip(Old.Functions, Matches, Parts))
    if (Match.Id != NoFunction && !IsReferenced[Match.Id] &&
        (Counts.Executions
             ? WasCalled[Counts.Id] > IsCalled[Match.Id] + Counts.Executions / 2
             : !Match.IsSameCode)) {
      IsDead.set(std::exchange(Match, {}).Id);
      Part = {.Match = {.Lost = double(weightOf(Counts))}};
    }
  for (CarriedProfile &Part : Parts)
    llvm::erase_if(Part.Flow.Branches, [&](const EdgeCount &Edge) {
      return Edge.To.isKnown() && IsDead[Edge.To.Function];
    });
}

bool hasBlockHashes(const YamlProfile &Profile) {
  return Profile.Hashing == HashFunction::Xxh3 &&
         llvm::any_of(Profile.Functions, [](const YamlFunction &Each) {
           return llvm::any_of(Each.Blocks, std::mem_fn(&YamlBlock::Hash));
         });
}

bool isUnchanged(const YamlProfile &Profile, GraphSet &Graphs) {
  const Binary &Program = Graphs.program();
  auto Hashed = llvm::make_filter_range(Profile.Functions,
                                        std::mem_fn(&YamlFunction::Hash));
  std::vector<FunctionId> Ids;
  for (const YamlFunction &Each : Hashed)
    if (Ids.emplace_back(Program.findFunction(Each.Name)) == NoFunction)
      return false;
  // Equal build ids prove equal code, even if another LLVM version hashed the
  // profile differently. Names were checked above, as GNU ld's id omits them.
  if (!Profile.BuildId.empty() &&
      Profile.BuildId == Program.file().buildId().toHex())
    return true;
  std::vector<YamlFunction> Now = hashFunctions(Graphs, Ids);
  auto IsSame = [](const YamlFunction &Was, const YamlFunction &Is) {
    // The low 16 bits of a block's hash are its offset.
    return isSameCode(Was, Is) &&
           llvm::all_of(Was.Blocks, [&](const YamlBlock &Block) {
             return uint16_t(Block.Hash) ==
                    uint16_t(Is.Blocks[Block.Index].Hash);
           });
  };
  return std::equal(Hashed.begin(), Hashed.end(), Now.begin(), Now.end(),
                    IsSame);
}

CarriedProfile carryProfile(const YamlProfile &Old, GraphSet &Graphs,
                            const llvm::BitVector &IsReferenced) {
  std::vector<FunctionMatch> Matches = matchFunctions(Old, Graphs);
  FunctionsById Callees;
  for (auto [Counts, Match] : llvm::zip(Old.Functions, Matches))
    Callees[Counts.Id] = Match.Id;

  std::vector<CarriedProfile> Parts(Matches.size());
  tbb::parallel_for(size_t(0), Parts.size(), [&](size_t Index) {
    const YamlFunction &Counts = Old.Functions[Index];
    if (Matches[Index].Id == NoFunction)
      Parts[Index].Match.Lost = double(weightOf(Counts));
    else
      Parts[Index] = FunctionCarrier(Counts, Matches[Index], Graphs, Callees)
                         .run(Old.HasIpSamples);
  });

  if (!IsReferenced.empty())
    dropDeadFunctions(Old, Graphs.program(), IsReferenced, Matches, Parts);

  std::vector<uint64_t> Called = countCalls(Graphs.program(), Parts);
  CarriedProfile Whole{{.Graphs = &Graphs, .Events = Old.Events}};
  for (auto [Part, Counts, Match] : llvm::zip(Parts, Old.Functions, Matches)) {
    llvm::append_range(Whole.Flow.Branches, Part.Flow.Branches);
    llvm::append_range(Whole.Flow.IpSamples, Part.Flow.IpSamples);
    Whole.Match.Exact += Part.Match.Exact;
    Whole.Match.Inferred += Part.Match.Inferred;
    Whole.Match.Lost += Part.Match.Lost;
    // Credit the remaining executions to an unknown caller: they came from
    // other files, or from callers that were not matched.
    if (!Old.HasIpSamples && Match.Id != NoFunction &&
        Counts.Executions > Called[Match.Id])
      Whole.Flow.Branches.push_back(
          {{}, {Match.Id}, Counts.Executions - Called[Match.Id]});
  }
  return Whole;
}

} // namespace zbrs
