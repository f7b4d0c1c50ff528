//===- YamlSum.cpp - Add up YAML profiles ---------------------------------===//

#include "zbrs/Formats/Bolt/YamlSum.h"

#include "Excerpt.h"

#include "zbrs/Binary/Binary.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace zbrs {

/// The sum's id for each of a term's. The key is wide, as DenseMap keeps its
/// two highest values for itself.
using IdMap = llvm::DenseMap<uint64_t, uint32_t>;

static Error failBuilds(StringRef First, StringRef Second, const Twine &Sign) {
  return fail(First + " and " + Second + " are of different builds: " + Sign,
              "merge the profiles of each build apart");
}

static void addTo(uint64_t &Sum, uint64_t Count, uint64_t Weight) {
  Sum = llvm::SaturatingMultiplyAdd(Count, Weight, Sum);
}

static auto targetOf(const YamlCall &Call) {
  return std::tuple(Call.Offset, Call.Callee, Call.Entry);
}
static auto targetOf(const YamlSuccessor &Edge) { return Edge.Index; }

static void addCounts(auto &Sum, const auto &Addend, uint64_t Weight) {
  addTo(Sum.Count, Addend.Count, Weight);
  addTo(Sum.Mispredicted, Addend.Mispredicted, Weight);
}

/// Sorts \p Edges, and adds up those with one target.
template <typename Edge>
static void coalesceEdges(llvm::SmallVectorImpl<Edge> &Edges) {
  std::ranges::sort(Edges, {}, [](const Edge &Any) { return targetOf(Any); });
  size_t Kept = 0;
  for (const Edge &Next : Edges)
    if (Kept && targetOf(Edges[Kept - 1]) == targetOf(Next))
      addCounts(Edges[Kept - 1], Next, 1);
    else
      Edges[Kept++] = Next;
  Edges.truncate(Kept);
}

/// Merges \p Terms, in any order, into \p Sums, and leaves those in order.
template <typename Edge>
static void addEdges(llvm::SmallVectorImpl<Edge> &Sums,
                     const llvm::SmallVectorImpl<Edge> &Terms,
                     uint64_t Weight) {
  size_t Sorted = Sums.size();
  for (const Edge &Addend : Terms) {
    Edge *Sum = std::ranges::lower_bound(
        Sums.begin(), Sums.begin() + Sorted, targetOf(Addend), {},
        [](const Edge &Any) { return targetOf(Any); });
    if (Sum == Sums.begin() + Sorted || targetOf(*Sum) != targetOf(Addend)) {
      Sum = &Sums.emplace_back(Addend);
      Sum->Count = Sum->Mispredicted = 0;
    }
    addCounts(*Sum, Addend, Weight);
  }
  if (Sums.size() != Sorted)
    coalesceEdges(Sums);
}

/// A callee that its file does not list is unknown, as it is to BOLT.
static void renumberCallees(YamlBlock &Block, const IdMap &Ids) {
  for (YamlCall &Call : Block.Calls)
    Call.Callee = Call.Callee ? Ids.lookup(Call.Callee) : 0;
}

static void addBlock(YamlBlock &Sum, const YamlBlock &Addend, uint64_t Weight) {
  Sum.Instructions = std::max(Sum.Instructions, Addend.Instructions);
  addTo(Sum.Executions, Addend.Executions, Weight);
  addTo(Sum.Samples, Addend.Samples, Weight);
  addEdges(Sum.Calls, Addend.Calls, Weight);
  addEdges(Sum.Successors, Addend.Successors, Weight);
}

Error YamlSum::addHeader(const YamlProfile &Addend, StringRef Path) {
  if (FirstSource.empty()) {
    FirstSource = Path;
    Header.HasIpSamples = Addend.HasIpSamples;
    Header.IsDfsOrder = Addend.IsDfsOrder;
    Header.Hashing = Addend.Hashing;
  }
  if (Addend.IsDfsOrder != Header.IsDfsOrder ||
      Addend.Hashing != Header.Hashing)
    return fail(
        FirstSource + " and " + Path + " differ in '" +
            (Addend.Hashing != Header.Hashing ? "hash-func" : "dfs-order") +
            "', so their blocks cannot be matched",
        "write both with one version of llvm-bolt: "
        "llvm-bolt BINARY -data OLD -w NEW -o /dev/null");
  if (Header.BuildId.empty()) {
    Header.BuildId = Addend.BuildId;
    BuildIdSource = Path;
  } else if (!Addend.BuildId.empty() && Addend.BuildId != Header.BuildId) {
    return failBuilds(BuildIdSource, Path,
                      "their build ids are " + excerpt(Header.BuildId) +
                          " and " + excerpt(Addend.BuildId));
  }
  // Any name will do that does not depend on the order of the terms.
  Header.BinaryName = std::max(Header.BinaryName, Addend.BinaryName);
  Header.HasMemoryEvents |= Addend.HasMemoryEvents;
  Events.insert(Addend.Events.begin(), Addend.Events.end());
  return Error::success();
}

/// A function with no graph matches any other.
Error YamlSum::matchGraph(FunctionSum &Sum, const YamlFunction &Addend,
                          StringRef Path) {
  auto GraphOf = [](const YamlFunction &Function) {
    return std::pair(Function.Hash, Function.BlockCount);
  };
  if (GraphOf(Sum.Counts) == GraphOf({})) {
    std::tie(Sum.Counts.Hash, Sum.Counts.BlockCount) = GraphOf(Addend);
    Sum.GraphSource = Path;
  } else if (GraphOf(Addend) != GraphOf({}) &&
             GraphOf(Addend) != GraphOf(Sum.Counts)) {
    return failBuilds(Sum.GraphSource, Path,
                      "the code of " + excerpt(Addend.Name) + " differs");
  }
  return Error::success();
}

/// Both lists of blocks are in order. A block with no hash matches any other.
Error YamlSum::addBlocks(FunctionSum &Sum, const YamlFunction &Addend,
                         uint64_t Weight, StringRef Path) {
  std::vector<BlockSum> &Blocks = Sum.Blocks;
  size_t Known = Blocks.size(), Next = 0;
  for (const YamlBlock &Block : Addend.Blocks) {
    while (Next < Known && Blocks[Next].Counts.Index < Block.Index)
      ++Next;
    bool IsKnown = Next < Known && Blocks[Next].Counts.Index == Block.Index;
    if (!IsKnown &&
        (Blocks.size() == Known || Blocks.back().Counts.Index != Block.Index))
      Blocks.push_back({{.Index = Block.Index}});
    BlockSum &Same = IsKnown ? Blocks[Next] : Blocks.back();
    if (!Same.Counts.Hash) {
      Same.Counts.Hash = Block.Hash;
      Same.HashSource = Path;
    } else if (Block.Hash && Block.Hash != Same.Counts.Hash) {
      return failBuilds(Same.HashSource, Path,
                        "block " + Twine(Block.Index) + " of " +
                            excerpt(Addend.Name) + " differs");
    }
    addBlock(Same.Counts, Block, Weight);
  }
  std::ranges::inplace_merge(
      Blocks, Blocks.begin() + Known, {},
      [](const BlockSum &Any) { return Any.Counts.Index; });
  return Error::success();
}

Error YamlSum::add(YamlProfile &Addend, uint64_t Weight, StringRef Path) {
  if (Error Err = addHeader(Addend, Path))
    return Err;
  IdMap Ids(Addend.Functions.size());
  std::vector<FunctionSum *> Sums;
  for (const YamlFunction &Function : Addend.Functions) {
    uint32_t &Id =
        Sums.emplace_back(&Functions[withoutAliasCount(Function.Name)])
            ->Counts.Id;
    if (!Id)
      Id = Functions.size();
    Ids[Function.Id] = Id;
  }
  for (auto [Sum, Function] : llvm::zip_equal(Sums, Addend.Functions)) {
    if (Error Err = matchGraph(*Sum, Function, Path))
      return Err;
    addTo(Sum->Counts.Executions, Function.Executions, Weight);
    addTo(Sum->Counts.ExternalEntries, Function.ExternalEntries, Weight);
    for (YamlBlock &Block : Function.Blocks)
      renumberCallees(Block, Ids);
    if (Error Err = addBlocks(*Sum, Function, Weight, Path))
      return Err;
  }
  return Error::success();
}

YamlProfile YamlSum::take() && {
  Header.Events.assign(Events.begin(), Events.end());
  for (auto &[Name, Sum] : Functions) {
    Sum.Counts.Name = Name.str();
    Sum.Counts.Blocks.reserve(Sum.Blocks.size());
    for (BlockSum &Block : std::exchange(Sum.Blocks, {}))
      Sum.Counts.Blocks.push_back(std::move(Block.Counts));
    Header.Functions.push_back(std::move(Sum.Counts));
  }
  std::ranges::sort(Header.Functions, {}, &YamlFunction::Name);
  IdMap Ids;
  for (uint32_t Id = 0; YamlFunction &Function : Header.Functions) {
    Ids[Function.Id] = ++Id;
    Function.Id = Id;
  }
  for (YamlFunction &Function : Header.Functions)
    for (YamlBlock &Block : Function.Blocks) {
      renumberCallees(Block, Ids);
      coalesceEdges(Block.Calls);
    }
  return std::move(Header);
}

} // namespace zbrs
