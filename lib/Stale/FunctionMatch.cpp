//===- FunctionMatch.cpp - Finds a profile's functions in a new build -----===//

#include "FunctionMatch.h"

#include "Inference.h"
#include "StableName.h"

#include "zbrs/Formats/Bolt/Conversion.h"

#include "llvm/Support/xxhash.h"

#include <tbb/parallel_for.h>

#include <set>

namespace zbrs {

uint32_t findListed(const YamlFunction &Owner, uint32_t Index) {
  auto Found =
      std::ranges::lower_bound(Owner.Blocks, Index, {}, &YamlBlock::Index);
  return Found != Owner.Blocks.end() && Found->Index == Index
             ? Found - Owner.Blocks.begin()
             : NoBlock;
}

uint64_t weightOf(const YamlFunction &Counts) {
  uint64_t Sum = Counts.Executions;
  for (const YamlBlock &Block : Counts.Blocks) {
    Sum = llvm::SaturatingAdd(Sum, Block.Samples);
    for (const YamlSuccessor &Edge : Block.Successors)
      Sum = llvm::SaturatingAdd(Sum, Edge.Count);
    for (const YamlCall &Call : Block.Calls)
      Sum = llvm::SaturatingAdd(Sum, Call.Count);
  }
  return Sum;
}

namespace {

using NameRule = std::string (*)(StringRef);

/// The functions of both builds that bear one name.
struct Namesakes {
  std::vector<size_t> Old; ///< The hottest comes first.
  std::vector<FunctionId> New;
};

class FunctionMatcher {
public:
  FunctionMatcher(const YamlProfile &Old, GraphSet &Graphs);

  Error matchBy(NameRule Rule);
  Error matchAliases();

  std::vector<FunctionMatch> Matches;

private:
  Error matchGroups(std::vector<Namesakes> Groups);
  bool isSameCode(size_t Index, FunctionId Id) const;
  void takeSameCode(size_t Index, FunctionId Id);
  void matchSameCode(Namesakes &Group);
  void matchMostAlike(size_t Index, std::vector<FunctionId> &Free);
  std::vector<BlockTraits> describe(const YamlFunction &Counts) const;
  std::vector<BlockTraits> describe(FunctionId Id) const;

  const YamlProfile &Old;
  GraphSet &Graphs;
  const Binary &Program = Graphs.program();
  std::vector<size_t> Unmatched;
  llvm::BitVector IsTaken;
  std::map<uint32_t, uint64_t> OldNameHashes; ///< By YamlFunction::Id.
  std::vector<uint64_t> NewNameHashes;
  std::map<FunctionId, YamlFunction> Hashed;
};

} // namespace

static uint64_t hashName(StringRef Name) {
  return llvm::xxh3_64bits(StringRef(stableName(Name)));
}

FunctionMatcher::FunctionMatcher(const YamlProfile &Old, GraphSet &Graphs)
    : Matches(Old.Functions.size()), Old(Old), Graphs(Graphs),
      IsTaken(Program.functions().size()) {
  std::vector<uint64_t> Weights;
  for (const YamlFunction &Each : Old.Functions) {
    Unmatched.push_back(Weights.size());
    Weights.push_back(weightOf(Each));
    OldNameHashes[Each.Id] = hashName(Each.Name);
  }
  std::ranges::stable_sort(Unmatched, std::greater(),
                           [&](size_t Index) { return Weights[Index]; });
  for (const Function &Each : Program.functions())
    NewNameHashes.push_back(hashName(Each.name()));
}

std::vector<BlockTraits>
FunctionMatcher::describe(const YamlFunction &Counts) const {
  std::vector<BlockTraits> Blocks;
  for (const YamlBlock &Block : Counts.Blocks) {
    BlockTraits &Traits = Blocks.emplace_back(BlockTraits{Block.Hash});
    for (const YamlCall &Call : Block.Calls)
      if (auto Name = OldNameHashes.find(Call.Callee);
          Name != OldNameHashes.end())
        Traits.Callees += Name->second;
    for (const YamlSuccessor &Edge : Block.Successors)
      if (uint32_t To = findListed(Counts, Edge.Index);
          Edge.Count && To != NoBlock)
        Traits.Successors.push_back(To);
  }
  return Blocks;
}

std::vector<BlockTraits> FunctionMatcher::describe(FunctionId Id) const {
  const Cfg &Graph = Graphs[Id];
  std::vector<BlockTraits> Blocks;
  for (const YamlBlock &Block : Hashed.at(Id).Blocks)
    Blocks.push_back({Block.Hash, 0, listSuccessors(Graph, Block.Index)});
  for (const Transfer &Each : Graph.Transfers)
    if (isDirect(Each.Kind) && (isCall(Each.Kind) || Each.IsTailCall))
      if (std::optional<FunctionId> Callee = Program.functionAt(Each.Target))
        Blocks[Graph.blockAt(Each.Offset)].Callees += NewNameHashes[*Callee];
  return Blocks;
}

bool FunctionMatcher::isSameCode(size_t Index, FunctionId Id) const {
  const YamlFunction &Was = Old.Functions[Index], &Is = Hashed.at(Id);
  return Was.Hash == Is.Hash && Was.BlockCount == Is.BlockCount &&
         (Was.Blocks.empty() || Was.Blocks.back().Index < Is.BlockCount);
}

void FunctionMatcher::takeSameCode(size_t Index, FunctionId Id) {
  const YamlFunction &Was = Old.Functions[Index], &Is = Hashed.at(Id);
  FunctionMatch &Match = Matches[Index];
  Match = {Id, /*IsSameCode=*/true, /*IsUnchanged=*/Was.Name == Is.Name};
  for (const YamlBlock &Block : Was.Blocks) {
    Match.Blocks.push_back({Block.Index, /*IsAlike=*/true});
    Match.IsUnchanged &=
        uint16_t(Block.Hash) == uint16_t(Is.Blocks[Block.Index].Hash);
  }
}

void FunctionMatcher::matchSameCode(Namesakes &Group) {
  std::set<FunctionId> Taken;
  // Among instances with the same code, the full name decides if it can.
  for (bool NeedsName : {true, false}) {
    auto KeyOf = [&](const YamlFunction &Each) {
      return std::pair(Each.Hash, NeedsName ? StringRef(Each.Name) : "");
    };
    std::multimap<std::pair<uint64_t, StringRef>, FunctionId> Free;
    for (FunctionId Id : Group.New)
      Free.emplace(KeyOf(Hashed.at(Id)), Id);
    llvm::erase_if(Group.Old, [&](size_t Index) {
      auto [Found, End] = Free.equal_range(KeyOf(Old.Functions[Index]));
      if (Found == End || !isSameCode(Index, Found->second))
        return false;
      takeSameCode(Index, Found->second);
      Taken.insert(Found->second);
      Free.erase(Found);
      return true;
    });
    llvm::erase_if(Group.New,
                   [&](FunctionId Id) { return Taken.contains(Id); });
  }
}

void FunctionMatcher::matchMostAlike(size_t Index,
                                     std::vector<FunctionId> &Free) {
  constexpr size_t MaxTried = 16;
  const YamlFunction &Was = Old.Functions[Index];
  auto Tried = Free.begin() + ptrdiff_t(std::min(Free.size(), MaxTried));
  std::ranges::partial_sort(Free, Tried, {}, [&](FunctionId Id) {
    const YamlFunction &Is = Hashed.at(Id);
    return std::tuple(Is.Name != Was.Name,
                      llvm::AbsoluteDifference(Is.BlockCount, Was.BlockCount),
                      Id);
  });
  std::vector<BlockTraits> Traits = describe(Was);
  ptrdiff_t MostAlike = -1;
  for (FunctionId Id : llvm::make_range(Free.begin(), Tried)) {
    std::vector<BlockMatch> Blocks = matchBlocks(Traits, describe(Id));
    if (ptrdiff_t Alike =
            llvm::count_if(Blocks, std::mem_fn(&BlockMatch::IsAlike));
        Alike > MostAlike) {
      MostAlike = Alike;
      Matches[Index] = {.Id = Id, .Blocks = std::move(Blocks)};
    }
  }
  std::erase(Free, Matches[Index].Id);
}

Error FunctionMatcher::matchGroups(std::vector<Namesakes> Groups) {
  std::vector<FunctionId> Ids;
  for (const Namesakes &Group : Groups)
    llvm::append_range(Ids, Group.New);
  Expected<std::vector<YamlFunction>> Functions = hashFunctions(Graphs, Ids);
  if (!Functions)
    return Functions.takeError();
  for (auto [Id, Each] : llvm::zip(Ids, *Functions))
    Hashed[Id] = std::move(Each);

  tbb::parallel_for(size_t(0), Groups.size(), [&](size_t Number) {
    Namesakes &Group = Groups[Number];
    matchSameCode(Group);
    for (size_t Index : Group.Old)
      matchMostAlike(Index, Group.New);
  });
  llvm::erase_if(Unmatched, [&](size_t Index) {
    if (Matches[Index].Id == NoFunction)
      return false;
    IsTaken.set(Matches[Index].Id);
    return true;
  });
  return Error::success();
}

Error FunctionMatcher::matchBy(NameRule Rule) {
  if (Unmatched.empty())
    return Error::success();
  std::vector<Namesakes> Groups;
  llvm::StringMap<size_t> GroupOfName;
  for (size_t Index : Unmatched) {
    auto [Entry, IsNew] =
        GroupOfName.try_emplace(Rule(Old.Functions[Index].Name), Groups.size());
    (IsNew ? Groups.emplace_back() : Groups[Entry->second])
        .Old.push_back(Index);
  }
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (auto Entry = GroupOfName.find(Rule(Each.name()));
        Entry != GroupOfName.end() && !IsTaken[Id])
      Groups[Entry->second].New.push_back(Id);
  return matchGroups(std::move(Groups));
}

/// Which of its symbols names a function depends on their order in the file.
Error FunctionMatcher::matchAliases() {
  Expected<FunctionFinder> Finder = FunctionFinder::create(Program);
  if (!Finder)
    return Finder.takeError();
  std::vector<Namesakes> Groups;
  for (size_t Index : Unmatched)
    if (FunctionId Id = Finder->find(Old.Functions[Index].Name);
        Id != NoFunction && !IsTaken[Id]) {
      IsTaken.set(Id);
      Groups.push_back({{Index}, {Id}});
    }
  return matchGroups(std::move(Groups));
}

Expected<std::vector<FunctionMatch>> matchFunctions(const YamlProfile &Old,
                                                    GraphSet &Graphs) {
  FunctionMatcher Matcher(Old, Graphs);
  if (Error Err = Matcher.matchBy(stableName))
    return Err;
  if (Error Err = Matcher.matchAliases())
    return Err;
  if (Error Err = Matcher.matchBy(looseName))
    return Err;
  return std::move(Matcher.Matches);
}

} // namespace zbrs
