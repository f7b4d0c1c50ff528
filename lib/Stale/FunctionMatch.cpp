//===- FunctionMatch.cpp - Finds a profile's functions in a new build -----===//

#include "FunctionMatch.h"

#include "Inference.h"
#include "StableName.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Support/Saturating.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/xxhash.h"

#include <ranges>
#include <set>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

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
    addSaturating(Sum, Block.Samples);
    for (const YamlSuccessor &Edge : Block.Successors)
      addSaturating(Sum, Edge.Count);
    for (const YamlCall &Call : Block.Calls)
      addSaturating(Sum, Call.Count);
  }
  return Sum;
}

namespace {

using NameRule = std::string (*)(StringRef);

/// The functions of the old and the new build that share a name or a hash.
struct Candidates {
  std::vector<size_t> Old; ///< Profile indices, hottest first.
  std::vector<FunctionId> New;
};

class FunctionMatcher {
public:
  FunctionMatcher(const YamlProfile &Old, GraphSet &Graphs);

  void matchBy(NameRule Rule);
  void matchAliases();
  void matchRenamed();

  std::vector<FunctionMatch> Matches;

private:
  void hash(std::span<const FunctionId> Ids);
  void matchGroups(std::vector<Candidates> Groups);
  void removeMatched();
  void takeSameCode(size_t Index, FunctionId Id);
  void matchSameCode(Candidates &Group);
  void matchMostAlike(const Candidates &Group);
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

bool isSameCode(const YamlFunction &Was, const YamlFunction &Is) {
  return Was.Hash == Is.Hash && Was.BlockCount == Is.BlockCount &&
         (Was.Blocks.empty() || Was.Blocks.back().Index < Is.BlockCount);
}

void FunctionMatcher::takeSameCode(size_t Index, FunctionId Id) {
  Matches[Index] = {Id, /*IsSameCode=*/true};
  for (const YamlBlock &Block : Old.Functions[Index].Blocks)
    Matches[Index].Blocks.push_back({Block.Index, /*IsAlike=*/true});
}

void FunctionMatcher::matchSameCode(Candidates &Group) {
  std::set<FunctionId> Taken;
  // Among functions with the same code, first pair those with equal full names.
  for (bool NeedsName : {true, false}) {
    auto KeyOf = [&](const YamlFunction &Each) {
      return std::pair(Each.Hash, NeedsName ? StringRef(Each.Name) : "");
    };
    std::multimap<std::pair<uint64_t, StringRef>, FunctionId> Free;
    for (FunctionId Id : Group.New)
      Free.emplace(KeyOf(Hashed.at(Id)), Id);
    llvm::erase_if(Group.Old, [&](size_t Index) {
      auto [Found, End] = Free.equal_range(KeyOf(Old.Functions[Index]));
      if (Found == End ||
          !isSameCode(Old.Functions[Index], Hashed.at(Found->second)))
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

/// Matches each old function to the new one with the most similar blocks. Only
/// a few are tried: the one with the same full name, and then those nearest in
/// block count.
void FunctionMatcher::matchMostAlike(const Candidates &Group) {
  constexpr size_t MaxTried = 16;
  std::set<std::pair<uint32_t, FunctionId>> BySize;
  llvm::StringMap<FunctionId> ByName;
  for (FunctionId Id : Group.New) {
    BySize.emplace(Hashed.at(Id).BlockCount, Id);
    ByName.try_emplace(Hashed.at(Id).Name, Id);
  }
  for (size_t Index : Group.Old) {
    const YamlFunction &Was = Old.Functions[Index];
    std::set<std::tuple<bool, uint32_t, FunctionId>> Ranked;
    auto Rank = [&](FunctionId Id) {
      const YamlFunction &Is = Hashed.at(Id);
      if (BySize.contains({Is.BlockCount, Id}))
        Ranked.emplace(Is.Name != Was.Name,
                       llvm::AbsoluteDifference(Is.BlockCount, Was.BlockCount),
                       Id);
    };
    if (auto Named = ByName.find(Was.Name); Named != ByName.end())
      Rank(Named->second);
    auto Larger = BySize.lower_bound({Was.BlockCount, 0}), Smaller = Larger;
    for (size_t Step = 0; Step < MaxTried; ++Step) {
      if (Larger != BySize.end())
        Rank((Larger++)->second);
      if (Smaller != BySize.begin())
        Rank((--Smaller)->second);
    }

    std::vector<BlockTraits> Traits = describe(Was);
    FunctionMatch &Best = Matches[Index];
    ptrdiff_t MostAlike = -1;
    for (auto [IsOtherName, Distance, Id] :
         Ranked | std::views::take(MaxTried)) {
      std::vector<BlockMatch> Blocks = matchBlocks(Traits, describe(Id));
      if (ptrdiff_t Alike =
              llvm::count_if(Blocks, std::mem_fn(&BlockMatch::IsAlike));
          Alike > MostAlike) {
        MostAlike = Alike;
        Best = {.Id = Id, .Blocks = std::move(Blocks)};
      }
      if (MostAlike == std::ssize(Traits))
        break;
    }
    if (Best.Id != NoFunction)
      BySize.erase({Hashed.at(Best.Id).BlockCount, Best.Id});
  }
}

void FunctionMatcher::hash(std::span<const FunctionId> Ids) {
  std::vector<YamlFunction> Functions = hashFunctions(Graphs, Ids);
  for (auto [Id, Each] : llvm::zip(Ids, Functions))
    Hashed[Id] = std::move(Each);
}

void FunctionMatcher::removeMatched() {
  llvm::erase_if(Unmatched, [&](size_t Index) {
    if (Matches[Index].Id == NoFunction)
      return false;
    IsTaken.set(Matches[Index].Id);
    return true;
  });
}

void FunctionMatcher::matchGroups(std::vector<Candidates> Groups) {
  std::vector<FunctionId> Ids;
  for (const Candidates &Group : Groups)
    llvm::append_range(Ids, Group.New);
  hash(Ids);
  tbb::parallel_for(size_t(0), Groups.size(), [&](size_t Number) {
    matchSameCode(Groups[Number]);
    matchMostAlike(Groups[Number]);
  });
  removeMatched();
}

/// Matches the remaining functions by hash alone, where the hash is unique.
void FunctionMatcher::matchRenamed() {
  // Hashing every function would be slow, so first select those with the same
  // block count, and with the last profiled block at the same offset.
  std::map<uint32_t, std::set<std::pair<uint32_t, uint16_t>>> Shapes;
  for (size_t Index : Unmatched)
    if (const YamlFunction &Was = Old.Functions[Index];
        !Was.Blocks.empty() && Was.Blocks.back().Index < Was.BlockCount)
      Shapes[Was.BlockCount].emplace(Was.Blocks.back().Index,
                                     Was.Blocks.back().Hash);
  if (Shapes.empty())
    return;
  std::vector<char> HasShape(IsTaken.size());
  tbb::enumerable_thread_specific<Decoder> Decoders(
      Program.file().architecture());
  tbb::parallel_for(
      FunctionId(0), FunctionId(IsTaken.size()), [&](FunctionId Id) {
        if (IsTaken[Id])
          return;
        std::vector<FunctionId> Parts = Program.fragmentsOf(Id);
        std::vector<Cfg> Built =
            buildCfgs(Program, Decoders.local(), Parts, nullptr);
        const std::vector<BasicBlock> &Blocks =
            Built[llvm::find(Parts, Id) - Parts.begin()].Blocks;
        if (auto Found = Shapes.find(Blocks.size()); Found != Shapes.end())
          HasShape[Id] = llvm::any_of(Found->second, [&](auto Last) {
            return uint16_t(Blocks[Last.first].Offset) == Last.second;
          });
      });
  auto Ids = llvm::to_vector(
      llvm::make_filter_range(llvm::seq<FunctionId>(HasShape.size()),
                              [&](FunctionId Id) { return HasShape[Id]; }));
  hash(Ids);

  std::map<uint64_t, Candidates> ByHash;
  for (size_t Index : Unmatched)
    ByHash[Old.Functions[Index].Hash].Old.push_back(Index);
  for (FunctionId Id : Ids)
    ByHash[Hashed.at(Id).Hash].New.push_back(Id);
  for (const auto &[Was, Is] : llvm::make_second_range(ByHash))
    if (Was.size() == 1 && Is.size() == 1 &&
        isSameCode(Old.Functions[Was[0]], Hashed.at(Is[0])))
      takeSameCode(Was[0], Is[0]);
  removeMatched();
}

void FunctionMatcher::matchBy(NameRule Rule) {
  if (Unmatched.empty())
    return;
  std::vector<Candidates> Groups;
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
  matchGroups(std::move(Groups));
}

/// Matches by any of a function's symbols. Which alias becomes the function's
/// name depends on the order of the symbol table, which can change between
/// builds.
void FunctionMatcher::matchAliases() {
  std::vector<Candidates> Groups;
  for (size_t Index : Unmatched)
    if (FunctionId Id = Program.findFunction(Old.Functions[Index].Name);
        Id != NoFunction && !IsTaken[Id]) {
      IsTaken.set(Id);
      Groups.push_back({{Index}, {Id}});
    }
  matchGroups(std::move(Groups));
}

std::vector<FunctionMatch> matchFunctions(const YamlProfile &Old,
                                          GraphSet &Graphs) {
  FunctionMatcher Matcher(Old, Graphs);
  Matcher.matchBy(stableName);
  Matcher.matchAliases();
  Matcher.matchBy(looseName);
  Matcher.matchRenamed();
  return std::move(Matcher.Matches);
}

} // namespace zbrs
