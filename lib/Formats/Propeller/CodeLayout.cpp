//===- CodeLayout.cpp - Orders blocks and functions by a profile ----------===//

#include "CodeLayout.h"

#include "zbrs/Flow/BlockCounts.h"
#include "zbrs/Flow/PathCompletion.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Transforms/Utils/CodeLayout.h"

#include <map>
#include <tbb/parallel_for.h>

namespace zbrs::propeller {

namespace codelayout = llvm::codelayout;

namespace {

using EdgeMap = std::map<std::pair<uint32_t, uint32_t>, uint64_t>;

/// A profile on the compiler's blocks, which differ from those that BOLT finds:
/// a call can end one, and a jump of inline assembly does not.
class MappedFlow {
public:
  MappedFlow(const AddressMap &Map, const FlowProfile &Flow);

  std::vector<uint32_t> listFunctions() const;
  /// Also returns the size of the cluster.
  std::pair<FunctionLayout, uint64_t> layOutBlocks(uint32_t Function,
                                                   bool MayReorder) const;
  std::vector<uint64_t> orderFunctions(std::span<const uint32_t> Ran,
                                       llvm::ArrayRef<uint64_t> Sizes) const;

private:
  void addBlock(LinkAddress Start, LinkAddress End, uint64_t Count);
  void addEdge(const FlowProfile &Flow, const EdgeCount &Edge);

  const AddressMap &Map;
  std::span<const MappedBlock> Blocks = Map.blocks();
  std::vector<uint64_t> Counts = std::vector<uint64_t>(Blocks.size());
  std::vector<EdgeMap> EdgesByFunction{Map.functions().size()};
  /// From a block to a function.
  EdgeMap Calls;
};

} // namespace

MappedFlow::MappedFlow(const AddressMap &Map, const FlowProfile &Flow)
    : Map(Map) {
  const Binary &Program = Flow.program();
  for (const auto &[Id, Runs] : llvm::enumerate(countBlockRuns(Flow)))
    for (auto [Index, Count] : llvm::enumerate(Runs)) {
      const Cfg &Graph = Flow.graphOf(Id);
      LinkAddress Base = Program.function(Id).Address;
      if (Count)
        addBlock(Base + Graph.Blocks[Index].Offset, Base + Graph.endOf(Index),
                 Count);
    }
  for (const EdgeCount &Edge : Flow.edges())
    addEdge(Flow, Edge);
  for (const SampleCount &Sample : Flow.IpSamples)
    if (std::optional<uint32_t> Block =
            Map.blockAt(Program.addressOf(Sample.At)))
      Counts[*Block] = llvm::SaturatingAdd(Counts[*Block], Sample.Count);
}

/// Adds code that has run straight through.
void MappedFlow::addBlock(LinkAddress Start, LinkAddress End, uint64_t Count) {
  std::optional<uint32_t> First = Map.blockAt(Start);
  if (!First)
    return;
  for (uint32_t Index = *First;; ++Index) {
    Counts[Index] = std::max(Counts[Index], Count);
    if (!Blocks[Index].CanFallThrough || Index + 1 == Blocks.size() ||
        Blocks[Index + 1].Address >= End ||
        Blocks[Index + 1].Function != Blocks[Index].Function)
      return;
    EdgesByFunction[Blocks[Index].Function][{Index, Index + 1}] += Count;
  }
}

void MappedFlow::addEdge(const FlowProfile &Flow, const EdgeCount &Edge) {
  LinkAddress Target = Flow.program().addressOf(Edge.To);
  std::optional<uint32_t> From =
                              Map.blockAt(Flow.program().addressOf(Edge.From)),
                          To = Map.blockAt(Target);
  if (!To || Blocks[*To].Address != Target || !Edge.Count)
    return;
  uint32_t Function = Blocks[*To].Function;
  Counts[*To] = std::max(Counts[*To], Edge.Count);
  if (!From)
    return;
  Counts[*From] = std::max(Counts[*From], Edge.Count);
  bool IsEntry = Target == Map.functions()[Function].Entry;
  if (Blocks[*From].Function == Function && !IsEntry)
    EdgesByFunction[Function][{*From, *To}] += Edge.Count;
  else if (Blocks[*From].Function != Function && IsEntry)
    Calls[{*From, Function}] += Edge.Count;
}

std::vector<uint32_t> MappedFlow::listFunctions() const {
  std::vector<uint32_t> Ran;
  for (auto [Index, Function] : llvm::enumerate(Map.functions()))
    if (llvm::any_of(Function.Blocks,
                     [&](uint32_t Block) { return Counts[Block]; }))
      Ran.push_back(Index);
  return Ran;
}

std::pair<FunctionLayout, uint64_t>
MappedFlow::layOutBlocks(uint32_t Function, bool MayReorder) const {
  // A cold part needs an entry in the unwind tables, and long jumps.
  constexpr uint64_t LeastColdSize = 64;
  const auto &[Entry, All] = Map.functions()[Function];
  FunctionLayout Layout{Entry};
  std::vector<uint32_t> Hot, Cold;
  std::vector<uint64_t> HotSizes, HotCounts;
  llvm::DenseMap<uint32_t, uint64_t> Nodes;
  uint64_t HotSize = 0, ColdSize = 0;
  for (uint32_t Index : All) {
    const MappedBlock &Block = Blocks[Index];
    if (!Counts[Index] && Index != All.front()) {
      Cold.push_back(Index);
      ColdSize += Block.Size;
      continue;
    }
    Nodes[Index] = Hot.size();
    Hot.push_back(Index);
    HotSizes.push_back(Block.Size);
    HotCounts.push_back(Counts[Index]);
    HotSize += Block.Size;
    Layout.Weight += double(Counts[Index]) * Block.Size;
    Layout.HasHotLandingPad |= Block.IsLandingPad;
  }
  // With no edge, nothing shows that the other blocks are cold.
  if (!MayReorder ||
      (EdgesByFunction[Function].empty() && Blocks[All.front()].CanFallThrough))
    return {Layout, HotSize + ColdSize};

  std::vector<codelayout::EdgeCount> Edges;
  for (const auto &[Ends, Count] : EdgesByFunction[Function])
    Edges.push_back({Nodes.at(Ends.first), Nodes.at(Ends.second), Count});
  // LLVM's algorithm takes no fewer than three blocks.
  std::vector<uint64_t> Order{0, 1};
  if (Order.resize(Hot.size()); Hot.size() > 2)
    Order = codelayout::computeExtTspLayout(HotSizes, HotCounts, Edges);
  for (uint64_t Node : Order)
    llvm::append_range(Layout.Cluster, Blocks[Hot[Node]].Ids);
  Layout.HasColdPart = ColdSize >= LeastColdSize;
  if (Layout.HasColdPart)
    return {Layout, HotSize};
  for (uint32_t Index : Cold)
    llvm::append_range(Layout.Cluster, Blocks[Index].Ids);
  return {Layout, HotSize + ColdSize};
}

/// Returns indices into \p Ran, which is sorted.
std::vector<uint64_t>
MappedFlow::orderFunctions(std::span<const uint32_t> Ran,
                           llvm::ArrayRef<uint64_t> Sizes) const {
  auto NodeOf = [&](uint32_t Function) -> uint64_t {
    return std::ranges::lower_bound(Ran, Function) - Ran.begin();
  };
  std::vector<uint64_t> Entries, Offsets;
  for (uint32_t Function : Ran)
    Entries.push_back(std::max<uint64_t>(
        Counts[Map.functions()[Function].Blocks.front()], 1));
  std::vector<codelayout::EdgeCount> Edges;
  for (const auto &[Ends, Count] : Calls) {
    Edges.push_back(
        {NodeOf(Blocks[Ends.first].Function), NodeOf(Ends.second), Count});
    Offsets.push_back(Sizes[Edges.back().src] / 2);
  }
  return codelayout::computeCacheDirectedLayout(Sizes, Entries, Edges, Offsets);
}

std::vector<FunctionLayout> layOut(const AddressMap &Map,
                                   const FlowProfile &Measured) {
  bool LaysOutBlocks = Measured.canGuideBlocks();
  std::optional<FlowProfile> Completed =
      LaysOutBlocks ? completePaths(Measured) : std::nullopt;
  MappedFlow Flow(Map, Completed ? *Completed : Measured);
  std::vector<uint32_t> Ran = Flow.listFunctions();
  if (Ran.empty())
    return {};
  std::vector<FunctionLayout> Layouts(Ran.size()), Ordered;
  std::vector<uint64_t> Sizes(Ran.size());
  tbb::parallel_for(size_t(0), Ran.size(), [&](size_t Index) {
    std::tie(Layouts[Index], Sizes[Index]) =
        Flow.layOutBlocks(Ran[Index], LaysOutBlocks);
  });
  for (uint64_t Index : Flow.orderFunctions(Ran, Sizes))
    Ordered.push_back(std::move(Layouts[Index]));
  return Ordered;
}

} // namespace zbrs::propeller
