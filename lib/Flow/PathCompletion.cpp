//===- PathCompletion.cpp - Continues the paths that stacks cut off -------===//

#include "zbrs/Flow/PathCompletion.h"

#include "llvm/ADT/DenseMap.h"

#include <map>
#include <tbb/parallel_for.h>

namespace zbrs {

constexpr uint64_t CompletionScale = 100;

// These are in samples. They were chosen by timing the compiler of
// utils/bench/verdict.py.
/// Less than this is neither carried further nor written.
constexpr double LeastFlow = 0.03;
/// What an edge weighs before any sample has taken it.
constexpr double PriorFlow = 0.3;
/// The share of a flow that gets past each block.
constexpr double Persistence = 0.95;
/// So many samples cannot all have ended at a function's entry.
constexpr double ManyCalls = 100;

namespace {

class FunctionFlow {
public:
  /// \p Unit is the count of one sample.
  FunctionFlow(const GraphSet &Graphs, FunctionId Id, double Unit);

  /// Returns false if the function's graph does not have \p Edge.
  bool observe(const EdgeCount &Edge);
  void complete();
  void appendEdges(std::vector<EdgeCount> &Edges) const;
  /// Those of the blocks that only a completed path has reached.
  void appendCalls(std::vector<EdgeCount> &Edges) const;

private:
  enum End : uint8_t { Source, Target };
  struct Arc {
    std::array<uint32_t, 2> Ends;
    double Seen = 0;
    double Added = 0;
  };
  struct Node {
    /// The arcs of which it is the source, and the target.
    std::array<llvm::SmallVector<uint32_t, 2>, 2> Arcs;
    double Surplus = 0; ///< What enters, less what leaves.
    double Added = 0;
    bool IsSeen = false;
    bool CanReturn = false;
  };

  bool returns(const Transfer &Exit) const;
  void markReturning();
  double weigh(const Arc &Way, End Far) const;
  void carry(uint32_t Block, End Near);
  uint64_t countOf(double Flow) const { return uint64_t(Flow * Unit); }

  const Binary &Program;
  const Cfg &Graph;
  FunctionId Id;
  double Unit;
  std::vector<Node> Nodes;
  std::vector<Arc> Arcs;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> ArcByEnds;
};

} // namespace

FunctionFlow::FunctionFlow(const GraphSet &Graphs, FunctionId Id, double Unit)
    : Program(Graphs.program()), Graph(Graphs[Id]), Id(Id), Unit(Unit),
      Nodes(Graph.Blocks.size()) {
  for (uint32_t From = 0; From < Nodes.size(); ++From)
    for (uint32_t To : Graph.successorsOf(From))
      if (ArcByEnds.try_emplace({From, To}, Arcs.size()).second) {
        Nodes[From].Arcs[Source].push_back(Arcs.size());
        Nodes[To].Arcs[Target].push_back(Arcs.size());
        Arcs.push_back({{From, To}});
      }
}

bool FunctionFlow::observe(const EdgeCount &Edge) {
  double Flow = double(Edge.Count) / Unit;
  auto Touch = [&](uint32_t Block, double Change) {
    Nodes[Block].Surplus += Change;
    Nodes[Block].IsSeen = true;
  };
  uint32_t From =
               Graph.blockAt(Edge.From.Function == Id ? Edge.From.Offset : 0),
           To = Graph.blockAt(Edge.To.Function == Id ? Edge.To.Offset : 0);
  if (Edge.From.Function == Edge.To.Function) {
    if (auto Found = ArcByEnds.find({From, To}); Found != ArcByEnds.end()) {
      Arcs[Found->second].Seen += Flow;
      Touch(From, -Flow);
      Touch(To, Flow);
      return true;
    }
    if (!Graph.Blocks[To].IsEntry && !Graph.Blocks[From].Targets.empty())
      return false;
  }
  if (Edge.To.Function == Id && Graph.Blocks[To].Offset == Edge.To.Offset)
    Touch(To, Flow);
  if (Edge.From.Function == Id)
    for (const Transfer &Exit :
         Graph.transfersIn(Edge.From.Offset, Edge.From.Offset + 1))
      Touch(From, isCall(Exit.Kind) ? 0 : -Flow);
  return true;
}

bool FunctionFlow::returns(const Transfer &Exit) const {
  if (!Exit.IsTailCall)
    return Exit.Kind == TransferKind::Return ||
           Exit.Kind == TransferKind::IndirectJump;
  std::optional<FunctionId> Callee = Program.functionAt(Exit.Target);
  return !Callee || !Program.function(*Callee).isFragment();
}

/// The other blocks end in an abort, a throw or the compiler's cold section.
void FunctionFlow::markReturning() {
  std::vector<uint32_t> Pending;
  auto Mark = [&](uint32_t Block) {
    if (!std::exchange(Nodes[Block].CanReturn, true))
      Pending.push_back(Block);
  };
  for (const Transfer &Exit : Graph.Transfers)
    if (returns(Exit))
      Mark(Graph.blockAt(Exit.Offset));
  while (!Pending.empty()) {
    uint32_t Block = Pending.back();
    Pending.pop_back();
    for (uint32_t Index : Nodes[Block].Arcs[Target])
      Mark(Arcs[Index].Ends[Source]);
  }
}

double FunctionFlow::weigh(const Arc &Way, End Far) const {
  const Node &Next = Nodes[Way.Ends[Far]];
  double Likelihood = Next.IsSeen ? 1 : Next.CanReturn ? 0.3 : 0.001;
  // The compiler has put what it expects next.
  if (Way.Ends[Target] == Way.Ends[Source] + 1)
    Likelihood *= 1.5;
  return Way.Seen + PriorFlow * Likelihood;
}

/// Passes a surplus on along the arcs whose source is \p Block, or a deficit
/// back along those whose target it is.
void FunctionFlow::carry(uint32_t Block, End Near) {
  End Far = Near == Source ? Target : Source;
  double Sign = Near == Source ? 1 : -1, Flow = Sign * Nodes[Block].Surplus;
  const auto &Ways = Nodes[Block].Arcs[Near];
  if (Flow <= LeastFlow || Ways.empty())
    return;
  double Total = 0;
  for (uint32_t Index : Ways)
    Total += weigh(Arcs[Index], Far);
  Nodes[Block].Surplus = 0;
  for (uint32_t Index : Ways) {
    Arc &Way = Arcs[Index];
    double Part = Flow * Persistence * weigh(Way, Far) / Total;
    Way.Added += Part;
    Nodes[Way.Ends[Far]].Added += Part;
    Nodes[Way.Ends[Far]].Surplus += Sign * Part;
  }
}

void FunctionFlow::complete() {
  // A pass in order of address follows all edges but those that go back.
  constexpr int Passes = 4;
  // Instrumentation leaves out the functions that llvm-bolt cannot analyse.
  if (Nodes.front().Surplus > ManyCalls &&
      std::ranges::none_of(Arcs, &Arc::Seen))
    return;
  markReturning();
  for (int Pass = 0; Pass < Passes; ++Pass)
    for (uint32_t Block = 0; Block < Nodes.size(); ++Block)
      carry(Block, Source);
  for (int Pass = 0; Pass < Passes; ++Pass)
    for (uint32_t Block = Nodes.size() - 1; Block > 0; --Block)
      carry(Block, Target);
}

void FunctionFlow::appendEdges(std::vector<EdgeCount> &Edges) const {
  for (const Arc &Way : Arcs)
    if (Way.Added >= LeastFlow)
      Edges.push_back({{Id, Graph.Blocks[Way.Ends[Source]].LastInstruction},
                       {Id, Graph.Blocks[Way.Ends[Target]].Offset},
                       countOf(Way.Added)});
  if (double Deficit = -Nodes.front().Surplus; Deficit > LeastFlow)
    Edges.push_back({{}, {Id, 0}, countOf(Deficit)});
}

void FunctionFlow::appendCalls(std::vector<EdgeCount> &Edges) const {
  for (auto [Block, Each] : llvm::enumerate(Nodes)) {
    if (Each.IsSeen || Each.Added < 3 * LeastFlow)
      continue;
    for (const Transfer &Call : Graph.transfersOf(Block)) {
      if (Call.Kind != TransferKind::Call &&
          !(Call.Kind == TransferKind::Jump && Call.IsTailCall))
        continue;
      std::optional<FunctionId> Callee = Program.functionAt(Call.Target);
      if (Callee && Program.function(*Callee).Address == Call.Target &&
          !Program.function(*Callee).isPlt())
        Edges.push_back({{Id, Call.Offset}, {*Callee, 0}, countOf(Each.Added)});
    }
  }
}

/// Samples may have weights, and the rarest edges have been seen once.
static double estimateUnit(std::span<const EdgeCount> Edges) {
  std::vector<uint64_t> Counts;
  for (const EdgeCount &Edge : Edges)
    if (Edge.Count)
      Counts.push_back(Edge.Count);
  if (Counts.empty())
    return 1;
  auto Decile = Counts.begin() + std::ssize(Counts) / 10;
  std::ranges::nth_element(Counts, Decile);
  return double(*Decile);
}

/// Completes the functions \p Ids, which are sorted, by \p Observed.
static std::vector<EdgeCount>
completeFunctions(const GraphSet &Graphs, std::span<const FunctionId> Ids,
                  std::span<const EdgeCount> Observed, double Unit,
                  bool AddsCalls) {
  std::map<FunctionId, std::vector<const EdgeCount *>> ByFunction;
  for (const EdgeCount &Edge : Observed) {
    ByFunction[Edge.From.Function].push_back(&Edge);
    if (Edge.To.Function != Edge.From.Function)
      ByFunction[Edge.To.Function].push_back(&Edge);
  }
  std::vector<std::vector<EdgeCount>> Parts(Ids.size());
  tbb::parallel_for(size_t(0), Ids.size(), [&](size_t Index) {
    if (Graphs[Ids[Index]].empty())
      return;
    FunctionFlow Flow(Graphs, Ids[Index], Unit);
    for (const EdgeCount *Edge : ByFunction.at(Ids[Index]))
      if (!Flow.observe(*Edge))
        return;
    Flow.complete();
    Flow.appendEdges(Parts[Index]);
    if (AddsCalls)
      Flow.appendCalls(Parts[Index]);
  });
  std::vector<EdgeCount> Edges;
  for (const std::vector<EdgeCount> &Part : Parts)
    llvm::append_range(Edges, Part);
  return Edges;
}

/// Returns the edges that show paths, each once. They are in the order of
/// fdata, by name, so that a saved profile rounds to the same sums as when it
/// was made.
static std::vector<EdgeCount> listObserved(const FlowProfile &Profile) {
  const Binary &Program = Profile.program();
  std::multimap<std::string, FunctionId> ByName;
  for (FunctionId Id : Profile.listFunctions())
    ByName.emplace(Program.function(Id).name(), Id);
  std::vector<uint32_t> Ranks(Program.functions().size());
  for (auto [Rank, Named] : llvm::enumerate(ByName))
    Ranks[Named.second] = Rank;
  std::vector<EdgeCount> Edges;
  llvm::copy_if(Profile.edges(), std::back_inserter(Edges),
                std::not_fn(&EdgeCount::isReturnFromOutside));
  coalesce(Edges, Ranks);
  return Edges;
}

static void scaleUp(std::span<EdgeCount> Edges) {
  for (EdgeCount &Edge : Edges) {
    Edge.Count *= CompletionScale;
    Edge.Mispredicted *= CompletionScale;
  }
}

std::optional<FlowProfile> completePaths(const FlowProfile &Profile) {
  // llvm-bolt adds counts up, and multiplies them by distances.
  constexpr uint64_t MaxWeight = uint64_t(1) << 48;
  if (Profile.weight() > MaxWeight)
    return std::nullopt;
  GraphSet &Graphs = *Profile.Graphs;
  std::vector<EdgeCount> Observed = listObserved(Profile);
  std::vector<FunctionId> Sampled =
      FlowProfile{&Graphs, Observed}.listFunctions();
  scaleUp(Observed);
  double Unit = estimateUnit(Observed);
  FlowProfile Added{&Graphs, completeFunctions(Graphs, Sampled, Observed, Unit,
                                               /*AddsCalls=*/true)};
  if (Added.empty())
    return std::nullopt;

  // A function that is only called would be split just after its entry.
  std::vector<FunctionId> Called;
  std::ranges::set_difference(Added.listFunctions(), Sampled,
                              std::back_inserter(Called));
  Graphs.build(Called);
  FlowProfile Result = Profile;
  scaleUp(Result.Branches);
  scaleUp(Result.FallThroughs);
  llvm::append_range(Result.Branches, Added.Branches);
  llvm::append_range(Result.Branches,
                     completeFunctions(Graphs, Called, Added.Branches, Unit,
                                       /*AddsCalls=*/false));
  return Result;
}

} // namespace zbrs
