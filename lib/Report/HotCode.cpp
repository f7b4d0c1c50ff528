//===- HotCode.cpp - Where a profile has its weight -----------------------===//

#include "zbrs/Report/HotCode.h"

#include "zbrs/Report/SourceNames.h"

#include "llvm/ADT/STLExtras.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <bit>
#include <map>

namespace zbrs {

static void addTo(uint64_t &Sum, uint64_t Count) {
  Sum = llvm::SaturatingAdd(Sum, Count);
}

static std::vector<SampleCount> listWeights(const FlowProfile &Profile,
                                            std::span<const EdgeCount> Edges) {
  std::vector<SampleCount> Weights = Profile.IpSamples;
  for (const EdgeCount &Edge : Edges)
    if (Edge.To.isKnown())
      Weights.push_back({Edge.To, Edge.Count});
  std::erase_if(Weights, [](const SampleCount &Each) { return !Each.Count; });
  return Weights;
}

/// Returns the \p Top entries of \p Table that rank highest; ties go by key.
static auto takeHottest(const auto &Table, size_t Top, auto RankOf) {
  using Map = std::remove_cvref_t<decltype(Table)>;
  std::vector<std::pair<typename Map::key_type, typename Map::mapped_type>>
      Rows(std::min(Top, Table.size()));
  std::partial_sort_copy(Table.begin(), Table.end(), Rows.begin(), Rows.end(),
                         [&](const auto &A, const auto &B) {
                           return std::pair(RankOf(B.second), A.first) <
                                  std::pair(RankOf(A.second), B.first);
                         });
  return Rows;
}

static void addFunctions(std::span<const SampleCount> Weights,
                         const Binary &Program, size_t Top,
                         BinaryReport &Report) {
  boost::unordered_flat_map<FunctionId, uint64_t> Sums;
  for (const auto &[At, Count] : Weights) {
    addTo(Sums[At.Function], Count);
    addTo(Report.TotalWeight, Count);
  }
  Report.SampledFunctions = Sums.size();
  for (auto [Id, Weight] : takeHottest(Sums, Top, std::identity())) {
    const Function &Hot = Program.function(Id);
    Report.Functions.push_back(
        {readableName(Hot.name()), Hot.name(), Hot.Address, Hot.Size, Weight});
  }
}

static std::vector<SectionHeat>
measureHeat(std::span<const SampleCount> Weights, const Binary &Program) {
  std::map<LinkAddress, SectionHeat> Sections;

  auto SectionOf = [&, Last = static_cast<const Section *>(nullptr)](
                       CodeLocation At) mutable {
    if (LinkAddress Address = Program.addressOf(At);
        !Last || !Last->contains(Address))
      Last = Program.file().sectionAt(Address);
    return Last;
  };
  uint64_t Size = 0;
  for (const SampleCount &Each : Weights)
    if (const Section *Home = SectionOf(Each.At);
        Home && !Sections.contains(Home->Address)) {
      Sections[Home->Address] = {Home->Name.str(), Home->Address, Home->Size};
      addTo(Size, Home->Size);
    }
  uint64_t CellSize = std::bit_ceil(
      std::max<uint64_t>(64, llvm::divideCeil(Size, BinaryReport::MaxCells)));
  for (SectionHeat &Heat : llvm::make_second_range(Sections)) {
    Heat.CellSize = CellSize;
    Heat.Cells.resize(llvm::divideCeil(Heat.Size, CellSize));
  }
  for (const auto &[At, Count] : Weights)
    if (const Section *Home = SectionOf(At)) {
      SectionHeat &Heat = Sections[Home->Address];
      if (uint64_t Offset = Program.addressOf(At) - Heat.Start;
          Offset < Heat.Size)
        addTo(Heat.Cells[Offset / CellSize], Count);
    }
  std::vector<SectionHeat> All;
  llvm::append_range(All, llvm::make_second_range(Sections));
  return All;
}

namespace {

/// Turns edges between blocks into counts of branch instructions.
class BranchCounter {
public:
  struct Tally {
    TransferKind Kind;
    uint64_t Executions = 0;
    uint64_t Taken = 0;
    uint64_t Mispredicted = 0;
  };

  explicit BranchCounter(const GraphSet &Graphs) : Graphs(Graphs) {}

  void add(const EdgeCount &Edge);

  boost::unordered_flat_map<std::pair<FunctionId, uint32_t>, Tally> Tallies;
  /// Stacks of one entry prove no run, so every branch would seem taken.
  bool SeesNotTaken = false;

private:
  void count(const EdgeCount &Edge, const Transfer &Source, bool IsTaken,
             bool IsBlamed);

  const GraphSet &Graphs;
};

} // namespace

void BranchCounter::count(const EdgeCount &Edge, const Transfer &Source,
                          bool IsTaken, bool IsBlamed) {
  Tally &Sum = Tallies[{Edge.From.Function, Source.Offset}];
  Sum.Kind = Source.Kind;
  addTo(Sum.Executions, Edge.Count);
  addTo(Sum.Taken, IsTaken ? Edge.Count : 0);
  addTo(Sum.Mispredicted, IsBlamed ? Edge.Mispredicted : 0);
  SeesNotTaken |= !IsTaken;
}

void BranchCounter::add(const EdgeCount &Edge) {
  if (!Edge.From.isKnown() || !Edge.Count)
    return;
  const Cfg &Graph = Graphs[Edge.From.Function];
  if (Graph.empty())
    return;
  const BasicBlock &Source = Graph.Blocks[Graph.blockAt(Edge.From.Offset)];
  bool StaysInside = Edge.From.Function == Edge.To.Function;
  auto Here = Graph.transfersIn(Edge.From.Offset, Edge.From.Offset + 1);
  if (!Here.empty() && isCall(Here.front().Kind) &&
      (!StaysInside || !Edge.To.Offset))
    return count(Edge, Here.front(), /*IsTaken=*/true, /*IsBlamed=*/true);

  // A block may end in a conditional branch and then a jump.
  const Binary &Program = Graphs.program();
  for (const Transfer &Exit :
       Graph.transfersIn(Source.Offset, Source.LastInstruction + 1)) {
    if (Exit.Kind == TransferKind::Jump ||
        Exit.Kind == TransferKind::IndirectJump)
      return count(Edge, Exit, /*IsTaken=*/true, /*IsBlamed=*/true);
    if (Exit.Kind != TransferKind::Conditional)
      continue;
    bool IsTaken = Program.place(Exit.Target) == Edge.To;
    count(Edge, Exit, IsTaken,
          IsTaken || Exit.Offset == Source.LastInstruction);
    if (IsTaken)
      return;
  }
}

static HotBranch::Type typeOf(TransferKind Kind) {
  switch (Kind) {
  case TransferKind::Conditional:
    return HotBranch::Type::Conditional;
  case TransferKind::IndirectJump:
    return HotBranch::Type::IndirectJump;
  case TransferKind::Call:
    return HotBranch::Type::Call;
  case TransferKind::IndirectCall:
    return HotBranch::Type::IndirectCall;
  default:
    return HotBranch::Type::Jump;
  }
}

static void addHotBranches(std::span<const EdgeCount> Edges,
                           const GraphSet &Graphs, size_t Top,
                           BinaryReport &Report) {
  BranchCounter Counter(Graphs);
  for (const EdgeCount &Edge : Edges)
    Counter.add(Edge);
  for (const auto &[At, Sum] :
       takeHottest(Counter.Tallies, Top, [](const BranchCounter::Tally &Each) {
         return Each.Executions;
       })) {
    auto [Id, Offset] = At;
    const Function &Owner = Graphs.program().function(Id);
    HotBranch Hot{Owner.Address + Offset,
                  readableName(Owner.name()),
                  Offset,
                  typeOf(Sum.Kind),
                  Sum.Executions,
                  Sum.Taken};
    if (Sum.Kind == TransferKind::Conditional && Counter.SeesNotTaken)
      Hot.TakenRatio = double(Sum.Taken) / double(Sum.Executions);
    if (Report.HasMispredicts)
      Hot.Mispredicted = Sum.Mispredicted;
    Report.Branches.push_back(std::move(Hot));
  }
}

void addHotCode(const FlowProfile &Profile, size_t Top, BinaryReport &Report) {
  const GraphSet &Graphs = *Profile.Graphs;
  std::vector<EdgeCount> Edges = Profile.listBlockEdges();
  std::vector<SampleCount> Weights = listWeights(Profile, Edges);
  Report.HasIpSamples = Profile.hasIpSamples();
  addFunctions(Weights, Graphs.program(), Top, Report);
  if (Graphs.program().isOptimised())
    return;
  Report.Heat = measureHeat(Weights, Graphs.program());
  addHotBranches(Edges, Graphs, Top, Report);
}

} // namespace zbrs
