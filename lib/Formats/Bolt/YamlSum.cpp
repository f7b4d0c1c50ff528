//===- YamlSum.cpp - Add up YAML profiles ---------------------------------===//

#include "zbrs/Formats/Bolt/YamlSum.h"

#include "Excerpt.h"

#include "zbrs/Formats/Bolt/YamlReader.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace zbrs {

/// The sum's id for each of a term's. The key is wide, as DenseMap keeps its
/// two highest values for itself.
using IdMap = llvm::DenseMap<uint64_t, uint32_t>;

/// BOLT writes "f(*2)" for a function with two names, and reads it as "f".
static StringRef withoutAliasCount(StringRef Name) {
  return Name.take_front(Name.find("(*"));
}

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

/// Merges \p Terms, in any order, into \p Sums, and leaves those in order.
template <typename Edge>
static void addEdges(std::vector<Edge> &Sums, std::span<const Edge> Terms,
                     uint64_t Weight) {
  for (Edge Addend : Terms) {
    Addend.Count = llvm::SaturatingMultiply(Addend.Count, Weight);
    Addend.Mispredicted = llvm::SaturatingMultiply(Addend.Mispredicted, Weight);
    Sums.push_back(Addend);
  }
  std::ranges::sort(Sums, {}, [](const Edge &Any) { return targetOf(Any); });
  size_t Kept = 0;
  for (const Edge &Next : Sums) {
    if (!Kept || targetOf(Sums[Kept - 1]) != targetOf(Next)) {
      Sums[Kept++] = Next;
      continue;
    }
    addTo(Sums[Kept - 1].Count, Next.Count, 1);
    addTo(Sums[Kept - 1].Mispredicted, Next.Mispredicted, 1);
  }
  Sums.resize(Kept);
}

/// A callee that its file does not list is unknown, as it is to BOLT.
static std::vector<YamlCall> withIds(std::vector<YamlCall> Calls,
                                     const IdMap &Ids) {
  for (YamlCall &Call : Calls)
    Call.Callee = Call.Callee ? Ids.lookup(Call.Callee) : 0;
  return Calls;
}

static void addBlock(YamlBlock &Sum, const YamlBlock &Addend, uint64_t Weight,
                     const IdMap &Ids) {
  Sum.Index = Addend.Index;
  Sum.Instructions = std::max(Sum.Instructions, Addend.Instructions);
  addTo(Sum.Executions, Addend.Executions, Weight);
  addTo(Sum.Samples, Addend.Samples, Weight);
  addEdges<YamlCall>(Sum.Calls, withIds(Addend.Calls, Ids), Weight);
  addEdges<YamlSuccessor>(Sum.Successors, Addend.Successors, Weight);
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

/// A function with no graph, or a block with no hash, matches any other.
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
  for (const YamlBlock &Block : Addend.Blocks) {
    BlockSum &Known = Sum.Blocks[Block.Index];
    if (!Known.Counts.Hash) {
      Known.Counts.Hash = Block.Hash;
      Known.HashSource = Path;
    } else if (Block.Hash && Block.Hash != Known.Counts.Hash) {
      return failBuilds(Known.HashSource, Path,
                        "block " + Twine(Block.Index) + " of " +
                            excerpt(Addend.Name) + " differs");
    }
  }
  return Error::success();
}

Error YamlSum::add(const YamlProfile &Addend, uint64_t Weight, StringRef Path) {
  if (Error Err = addHeader(Addend, Path))
    return Err;
  IdMap Ids;
  for (const YamlFunction &Function : Addend.Functions) {
    uint32_t &Id = Functions[withoutAliasCount(Function.Name)].Counts.Id;
    if (!Id)
      Id = Functions.size();
    Ids[Function.Id] = Id;
  }
  for (const YamlFunction &Function : Addend.Functions) {
    FunctionSum &Sum = Functions[withoutAliasCount(Function.Name)];
    if (Error Err = matchGraph(Sum, Function, Path))
      return Err;
    addTo(Sum.Counts.Executions, Function.Executions, Weight);
    addTo(Sum.Counts.ExternalEntries, Function.ExternalEntries, Weight);
    for (const YamlBlock &Block : Function.Blocks)
      addBlock(Sum.Blocks[Block.Index].Counts, Block, Weight, Ids);
  }
  return Error::success();
}

YamlProfile YamlSum::take() && {
  Header.Events.assign(Events.begin(), Events.end());
  for (auto &[Name, Sum] : Functions) {
    Sum.Counts.Name = Name.str();
    for (auto &[Index, Block] : std::exchange(Sum.Blocks, {}))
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
      std::vector<YamlCall> Calls = std::exchange(Block.Calls, {});
      addEdges<YamlCall>(Block.Calls, withIds(std::move(Calls), Ids), 1);
    }
  return std::move(Header);
}

Expected<YamlProfile> readYamlToSum(LineReader &Lines) {
  YamlProfile Addend;
  llvm::DenseSet<uint64_t> Ids;
  auto Take = [&](YamlFunction Function) -> Error {
    if (!Ids.insert(Function.Id).second)
      return fail("a second function has the fid " + Twine(Function.Id),
                  "make the profile again");
    Addend.Functions.push_back(std::move(Function));
    return Error::success();
  };
  if (Error Err = readYaml(Lines, Addend, Take))
    return Err;
  return Addend;
}

} // namespace zbrs
