//===- BlockMatch.cpp - Finds a profile's blocks in changed code ----------===//

#include "BlockMatch.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <array>
#include <map>

namespace zbrs {

namespace {

// The fields of BOLT's blended block hash: opcodes, whole instructions,
// predecessors and successors. Strict covers addresses of data, so it changes
// in many blocks whose source has not changed.
constexpr uint64_t Loose = 0xffffULL << 16, Strict = 0xffffULL << 32,
                   Before = 0xffULL << 48, After = 0xffULL << 56;

/// The traits in which two blocks must agree to be matched.
struct MatchRule {
  uint64_t HashMask;
  bool UsesCallees;

  std::pair<uint64_t, uint64_t> keyOf(const BlockTraits &Block) const {
    return {Block.Hash & HashMask, UsesCallees ? Block.Callees : 0};
  }
  bool appliesTo(const BlockTraits &Block) const {
    return !UsesCallees || Block.Callees;
  }
};

/// The rules that may match blocks anywhere in a function, strongest first.
constexpr std::array<MatchRule, 6> GlobalRules{
    {{Loose | Strict | Before | After, false},
     {Loose | Strict, true},
     {Loose, true},
     {Loose | Strict, false},
     {0, true},
     {Loose | Before | After, false}}};
/// The rules for choosing among the neighbours of two matched blocks.
constexpr std::array<MatchRule, 6> NeighbourRules{
    {{Loose | Strict | After, false},
     {Loose | Strict, false},
     {0, true},
     {Loose | After, false},
     {Loose | Before, false},
     {Loose, false}}};

using BlockList = llvm::SmallVector<uint32_t, 2>;

struct Side {
  explicit Side(std::span<const BlockTraits> Blocks)
      : Blocks(Blocks), Predecessors(Blocks.size()), IsMatched(Blocks.size()) {
    for (auto [Index, Block] : llvm::enumerate(Blocks))
      for (uint32_t Successor : Block.Successors)
        Predecessors[Successor].push_back(Index);
  }

  BlockList keepUnmatched(auto &&Indices) const {
    return BlockList(llvm::make_filter_range(
        Indices, [&](uint32_t Index) { return !IsMatched[Index]; }));
  }
  BlockList listUnmatched() const {
    return keepUnmatched(llvm::seq<uint32_t>(Blocks.size()));
  }
  auto group(llvm::ArrayRef<uint32_t> Indices, MatchRule Rule) const {
    std::map<std::pair<uint64_t, uint64_t>, BlockList> Groups;
    for (uint32_t Index : keepUnmatched(Indices))
      if (Rule.appliesTo(Blocks[Index]))
        Groups[Rule.keyOf(Blocks[Index])].push_back(Index);
    return Groups;
  }

  std::span<const BlockTraits> Blocks;
  std::vector<BlockList> Predecessors;
  std::vector<bool> IsMatched;
};

class BlockMatcher {
public:
  BlockMatcher(std::span<const BlockTraits> Old,
               std::span<const BlockTraits> New)
      : Old(Old), New(New), Matches(Old.size()) {}

  std::vector<BlockMatch> run() &&;

private:
  void match(uint32_t From, uint32_t To, bool IsAlike);
  void matchUnique(llvm::ArrayRef<uint32_t> From, llvm::ArrayRef<uint32_t> To,
                   MatchRule Rule);
  void matchNeighbours(const BlockList &From, const BlockList &To,
                       bool MayGuess);
  void propagate(bool MayGuess);
  void matchNearest(MatchRule Rule);

  Side Old, New;
  std::vector<BlockMatch> Matches;
  std::vector<uint32_t> Order; ///< The old blocks, in the order of matching.
  size_t Propagated = 0;       ///< How much of Order propagate() has handled.
};

} // namespace

void BlockMatcher::match(uint32_t From, uint32_t To, bool IsAlike) {
  Matches[From] = {To, IsAlike};
  Old.IsMatched[From] = New.IsMatched[To] = true;
  Order.push_back(From);
}

void BlockMatcher::matchUnique(llvm::ArrayRef<uint32_t> From,
                               llvm::ArrayRef<uint32_t> To, MatchRule Rule) {
  auto Candidates = New.group(To, Rule);
  for (const auto &[Key, Blocks] : Old.group(From, Rule))
    if (const BlockList &Alike = Candidates[Key];
        Blocks.size() == 1 && Alike.size() == 1)
      match(Blocks.front(), Alike.front(), /*IsAlike=*/true);
}

void BlockMatcher::matchNeighbours(const BlockList &From, const BlockList &To,
                                   bool MayGuess) {
  BlockList Left = Old.keepUnmatched(From);
  if (Left.empty())
    return;
  for (MatchRule Rule : NeighbourRules)
    matchUnique(Left, To, Rule);
  Left = Old.keepUnmatched(Left);
  if (BlockList Free = New.keepUnmatched(To);
      MayGuess && Left.size() == 1 && Free.size() == 1)
    match(Left.front(), Free.front(), /*IsAlike=*/false);
}

void BlockMatcher::propagate(bool MayGuess) {
  for (; Propagated < Order.size(); ++Propagated) {
    uint32_t From = Order[Propagated], To = Matches[From].Block;
    matchNeighbours(Old.Blocks[From].Successors, New.Blocks[To].Successors,
                    MayGuess);
    matchNeighbours(Old.Predecessors[From], New.Predecessors[To], MayGuess);
  }
}

void BlockMatcher::matchNearest(MatchRule Rule) {
  auto Candidates = New.group(New.listUnmatched(), Rule);
  uint32_t Last = 0;
  for (auto [From, Block] : llvm::enumerate(Old.Blocks)) {
    if (!Old.IsMatched[From] && Rule.appliesTo(Block)) {
      // Block order tends to survive edits, so take the first candidate after
      // the previous block's match.
      BlockList &Alike = Candidates[Rule.keyOf(Block)];
      auto *Next =
          std::find_if(llvm::upper_bound(Alike, Last), Alike.end(),
                       [&](uint32_t To) { return !New.IsMatched[To]; });
      if (Next == Alike.end())
        continue;
      match(From, *Next, /*IsAlike=*/true);
      propagate(/*MayGuess=*/false);
    }
    if (Old.IsMatched[From])
      Last = Matches[From].Block;
  }
}

std::vector<BlockMatch> BlockMatcher::run() && {
  match(0, 0, !((Old.Blocks[0].Hash ^ New.Blocks[0].Hash) & Loose));
  for (MatchRule Rule : GlobalRules) {
    matchUnique(Old.listUnmatched(), New.listUnmatched(), Rule);
    propagate(/*MayGuess=*/false);
  }
  for (MatchRule Rule : GlobalRules)
    matchNearest(Rule);
  Propagated = 0;
  propagate(/*MayGuess=*/true);
  return std::move(Matches);
}

std::vector<BlockMatch> matchBlocks(std::span<const BlockTraits> Old,
                                    std::span<const BlockTraits> New) {
  if (Old.empty() || New.empty())
    return std::vector<BlockMatch>(Old.size());
  return BlockMatcher(Old, New).run();
}

} // namespace zbrs
