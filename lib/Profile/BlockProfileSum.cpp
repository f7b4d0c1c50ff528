//===- BlockProfileSum.cpp - Add up YAML profiles -------------------------===//

#include "zbrs/Profile/BlockProfileSum.h"

#include "Excerpt.h"

#include "zbrs/Profile/YamlReader.h"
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

static auto targetOf(const CallCount &Call) {
  return std::tuple(Call.Offset, Call.Callee, Call.Entry);
}
static auto targetOf(const SuccessorCount &Edge) { return Edge.Index; }

/// Merges \p Terms, in any order, into \p Sums, and leaves those in order.
template <typename Edge>
static void addEdges(std::vector<Edge> &Sums, std::span<const Edge> Terms,
                     uint64_t Weight) {
  for (Edge Term : Terms) {
    Term.Count = llvm::SaturatingMultiply(Term.Count, Weight);
    Term.Mispredicted = llvm::SaturatingMultiply(Term.Mispredicted, Weight);
    Sums.push_back(Term);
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
static std::vector<CallCount> withIds(std::vector<CallCount> Calls,
                                      const IdMap &Ids) {
  for (CallCount &Call : Calls)
    Call.Callee = Call.Callee ? Ids.lookup(Call.Callee) : 0;
  return Calls;
}

static void addBlock(BlockCounts &Sum, const BlockCounts &Term, uint64_t Weight,
                     const IdMap &Ids) {
  Sum.Index = Term.Index;
  Sum.Instructions = std::max(Sum.Instructions, Term.Instructions);
  addTo(Sum.Executions, Term.Executions, Weight);
  addTo(Sum.Samples, Term.Samples, Weight);
  addEdges<CallCount>(Sum.Calls, withIds(Term.Calls, Ids), Weight);
  addEdges<SuccessorCount>(Sum.Successors, Term.Successors, Weight);
}

Error BlockProfileSum::addHeader(const BlockProfile &Term, StringRef Path) {
  if (FirstSource.empty()) {
    FirstSource = Path;
    Header.IsPlain = Term.IsPlain;
    Header.IsDfsOrder = Term.IsDfsOrder;
    Header.Hashing = Term.Hashing;
  }
  if (Term.IsDfsOrder != Header.IsDfsOrder || Term.Hashing != Header.Hashing)
    return fail(
        FirstSource + " and " + Path + " differ in '" +
            (Term.Hashing != Header.Hashing ? "hash-func" : "dfs-order") +
            "', so their blocks cannot be matched",
        "write both with one version of llvm-bolt: "
        "llvm-bolt BINARY -data OLD -w NEW -o /dev/null");
  if (Header.BuildId.empty()) {
    Header.BuildId = Term.BuildId;
    BuildIdSource = Path;
  } else if (!Term.BuildId.empty() && Term.BuildId != Header.BuildId) {
    return failBuilds(BuildIdSource, Path,
                      "their build ids are " + excerpt(Header.BuildId) +
                          " and " + excerpt(Term.BuildId));
  }
  // Any name will do that does not depend on the order of the terms.
  Header.BinaryName = std::max(Header.BinaryName, Term.BinaryName);
  Header.HasMemoryEvents |= Term.HasMemoryEvents;
  Events.insert(Term.Events.begin(), Term.Events.end());
  return Error::success();
}

/// A function with no graph, or a block with no hash, matches any other.
Error BlockProfileSum::matchGraph(FunctionSum &Sum, const FunctionCounts &Term,
                                  StringRef Path) {
  auto GraphOf = [](const FunctionCounts &Function) {
    return std::pair(Function.Hash, Function.BlockCount);
  };
  if (GraphOf(Sum.Counts) == GraphOf({})) {
    std::tie(Sum.Counts.Hash, Sum.Counts.BlockCount) = GraphOf(Term);
    Sum.GraphSource = Path;
  } else if (GraphOf(Term) != GraphOf({}) &&
             GraphOf(Term) != GraphOf(Sum.Counts)) {
    return failBuilds(Sum.GraphSource, Path,
                      "the code of " + excerpt(Term.Name) + " differs");
  }
  for (const BlockCounts &Block : Term.Blocks) {
    BlockSum &Known = Sum.Blocks[Block.Index];
    if (!Known.Counts.Hash) {
      Known.Counts.Hash = Block.Hash;
      Known.HashSource = Path;
    } else if (Block.Hash && Block.Hash != Known.Counts.Hash) {
      return failBuilds(Known.HashSource, Path,
                        "block " + Twine(Block.Index) + " of " +
                            excerpt(Term.Name) + " differs");
    }
  }
  return Error::success();
}

Error BlockProfileSum::add(const BlockProfile &Term, uint64_t Weight,
                           StringRef Path) {
  if (Error Err = addHeader(Term, Path))
    return Err;
  IdMap Ids;
  for (const FunctionCounts &Function : Term.Functions) {
    uint32_t &Id = Functions[withoutAliasCount(Function.Name)].Counts.Id;
    if (!Id)
      Id = Functions.size();
    Ids[Function.Id] = Id;
  }
  for (const FunctionCounts &Function : Term.Functions) {
    FunctionSum &Sum = Functions[withoutAliasCount(Function.Name)];
    if (Error Err = matchGraph(Sum, Function, Path))
      return Err;
    addTo(Sum.Counts.Executions, Function.Executions, Weight);
    addTo(Sum.Counts.ExternalEntries, Function.ExternalEntries, Weight);
    for (const BlockCounts &Block : Function.Blocks)
      addBlock(Sum.Blocks[Block.Index].Counts, Block, Weight, Ids);
  }
  return Error::success();
}

BlockProfile BlockProfileSum::take() && {
  Header.Events.assign(Events.begin(), Events.end());
  for (auto &[Name, Sum] : Functions) {
    Sum.Counts.Name = Name.str();
    for (auto &[Index, Block] : std::exchange(Sum.Blocks, {}))
      Sum.Counts.Blocks.push_back(std::move(Block.Counts));
    Header.Functions.push_back(std::move(Sum.Counts));
  }
  std::ranges::sort(Header.Functions, {}, &FunctionCounts::Name);
  IdMap Ids;
  for (uint32_t Id = 0; FunctionCounts &Function : Header.Functions) {
    Ids[Function.Id] = ++Id;
    Function.Id = Id;
  }
  for (FunctionCounts &Function : Header.Functions)
    for (BlockCounts &Block : Function.Blocks) {
      std::vector<CallCount> Calls = std::exchange(Block.Calls, {});
      addEdges<CallCount>(Block.Calls, withIds(std::move(Calls), Ids), 1);
    }
  return std::move(Header);
}

Expected<BlockProfile> readYamlTerm(LineReader &Lines) {
  BlockProfile Term;
  llvm::DenseSet<uint64_t> Ids;
  auto Take = [&](FunctionCounts Function) -> Error {
    if (!Ids.insert(Function.Id).second)
      return fail("a second function has the fid " + Twine(Function.Id),
                  "make the profile again");
    Term.Functions.push_back(std::move(Function));
    return Error::success();
  };
  if (Error Err = readYaml(Lines, Term, Take))
    return Err;
  return Term;
}

} // namespace zbrs
