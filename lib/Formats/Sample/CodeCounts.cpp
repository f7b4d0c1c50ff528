//===- CodeCounts.cpp - How often each instruction and call ran -----------===//

#include "CodeCounts.h"

#include "zbrs/Flow/BlockCounts.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {

uint32_t CodeCounts::indexFrom(LinkAddress Address) const {
  return std::ranges::lower_bound(Instructions, Address, {},
                                  &CountedInstruction::Address) -
         Instructions.begin();
}

std::optional<uint32_t> CodeCounts::indexAt(LinkAddress Address) const {
  uint32_t Index = indexFrom(Address);
  if (Index == Instructions.size() || Instructions[Index].Address != Address)
    return std::nullopt;
  return Index;
}

/// A part that never ran is listed too, as a count of zero tells the compiler
/// that code is cold.
static std::vector<FunctionId> listFunctions(const FlowProfile &Profile,
                                             const DebugFile &Debug) {
  const Binary &Program = Profile.program();
  llvm::BitVector IsListed(Program.functions().size());
  for (FunctionId Id : Profile.listFunctions())
    IsListed.set(Id);
  for (const RunCount &Run : Profile.Runs)
    IsListed.set(Run.Start.Function);
  std::vector<LinkAddress> Starts;
  for (FunctionId Id : IsListed.set_bits())
    Starts.push_back(Program.function(Id).Address);
  for (LinkAddress Part : Debug.findParts(Starts))
    if (std::optional<FunctionId> Id = Program.functionAt(Part))
      IsListed.set(*Id);
  std::vector<FunctionId> Listed;
  llvm::copy_if(IsListed.set_bits(), std::back_inserter(Listed),
                [&](FunctionId Id) { return !Program.function(Id).isPlt(); });
  return Listed;
}

static std::vector<CountedInstruction>
listInstructions(GraphSet &Graphs, std::span<const FunctionId> Ids) {
  const Binary &Program = Graphs.program();
  Graphs.build(Ids);
  size_t Total = 0;
  for (FunctionId Id : Ids)
    Total += Graphs[Id].InstructionStarts.count();
  std::vector<CountedInstruction> Listed;
  Listed.reserve(Total);
  bool IsX86 = Program.file().architecture() == Architecture::X86;
  for (FunctionId Id : Ids) {
    const Function &Owner = Program.function(Id);
    const llvm::BitVector &Starts = Graphs[Id].InstructionStarts;
    for (int Offset = Starts.find_first(), Next; Offset >= 0; Offset = Next) {
      Next = Starts.find_next(Offset);
      uint32_t Size = IsX86 ? (Next < 0 ? Owner.Size : Next) - Offset : 4;
      Listed.push_back({Owner.Address + Offset, 0, Id, Size});
    }
  }
  return Listed;
}

/// The function and the index of a block.
using BlockId = std::pair<FunctionId, uint32_t>;

static RunCount runThrough(const GraphSet &Graphs, BlockId Id, uint64_t Count) {
  const BasicBlock &Block = Graphs[Id.first].Blocks[Id.second];
  return {.Start = {Id.first, Block.Offset},
          .End = Block.LastInstruction,
          .Count = Count};
}

/// For a profile that was read from text, which has only edges.
static std::vector<RunCount> inferRunsFromEdges(const FlowProfile &Profile) {
  std::vector<RunCount> Runs;
  for (const auto &[Id, Blocks] : llvm::enumerate(countBlockRuns(Profile)))
    for (auto [Block, Count] : llvm::enumerate(Blocks))
      if (Count)
        Runs.push_back(runThrough(*Profile.Graphs, {Id, Block}, Count));
  return Runs;
}

/// A block's samples grow with its length as well as with its count.
static std::vector<RunCount> inferRunsFromIps(const FlowProfile &Profile) {
  constexpr uint64_t Scale = 100; // Keeps a long block's one sample above zero.
  const GraphSet &Graphs = *Profile.Graphs;
  std::vector<RunCount> Runs;
  for (const auto &[At, Count, InHalf] : Profile.IpSamples)
    if (const Cfg &Graph = Graphs[At.Function]; !Graph.empty()) {
      uint32_t Block = Graph.blockAt(At.Offset);
      uint64_t Length = std::max(Graph.Blocks[Block].Instructions, 1U);
      Runs.push_back(runThrough(
          Graphs, {At.Function, Block},
          llvm::divideCeil(llvm::SaturatingMultiply(Count, Scale), Length)));
    }
  return Runs;
}

/// Pre-aggregated text starts the run after a return at the call.
static bool startsEarly(const Cfg &Graph, const RunCount &Run) {
  const Transfer *First = Graph.transferAt(Run.Start.Offset);
  return Run.End != Run.Start.Offset && First && isCall(First->Kind);
}

static void addRuns(const GraphSet &Graphs, std::span<const RunCount> Runs,
                    bool AreSampled, CodeCounts &Counts) {
  // By instruction: the runs that start there, less those that have ended.
  std::vector<__int128> Changes(Counts.Instructions.size() + 1);
  for (const RunCount &Run : Runs) {
    LinkAddress Base = Graphs.program().function(Run.Start.Function).Address;
    bool SkipsFirst =
        AreSampled && startsEarly(Graphs[Run.Start.Function], Run);
    Changes[Counts.indexFrom(Base + Run.Start.Offset + SkipsFirst)] +=
        Run.Count;
    Changes[Counts.indexFrom(Base + Run.End + 1)] -= Run.Count;
  }
  __int128 Count = 0;
  for (auto [Each, Change] : llvm::zip(Counts.Instructions, Changes))
    Each.Count = uint64_t(std::min<__int128>(Count += Change, UINT64_MAX));
}

CodeCounts countCode(const FlowProfile &Profile, const DebugFile &Debug) {
  const Binary &Program = Profile.program();
  CodeCounts Counts{
      listInstructions(*Profile.Graphs, listFunctions(Profile, Debug))};
  if (Profile.hasIpSamples())
    addRuns(*Profile.Graphs, inferRunsFromIps(Profile), /*AreSampled=*/false,
            Counts);
  else if (!Profile.hasRuns())
    addRuns(*Profile.Graphs, inferRunsFromEdges(Profile), /*AreSampled=*/false,
            Counts);
  else
    addRuns(*Profile.Graphs, Profile.Runs, /*AreSampled=*/true, Counts);

  // A retpoline enters a function by a return.
  for (const auto &[From, To, Count, Mispredicted, InHalf] :
       llvm::concat<const EdgeCount>(Profile.Branches, Profile.Returns))
    if (To.isKnown() && !To.Offset && Count)
      if (auto Target = Counts.indexAt(Program.addressOf(To)))
        Counts.Calls.push_back(
            {Counts.indexAt(Program.addressOf(From)), *Target, Count});
  if (Profile.hasIpSamples())
    for (auto [Index, Each] : llvm::enumerate(Counts.Instructions))
      if (Each.Count && Each.Address == Program.function(Each.Function).Address)
        Counts.Calls.push_back({std::nullopt, uint32_t(Index), Each.Count});
  return Counts;
}

} // namespace zbrs
