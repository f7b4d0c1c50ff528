//===- BlockCounter.cpp - From edges to counts by block -------------------===//

#include "BlockCounter.h"

#include "zbrs/Support/Saturating.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <tbb/parallel_for.h>

namespace zbrs {
namespace {

/// The records that concern one function.
struct RecordsOfFunction {
  std::vector<const EdgeCount *> Departures;
  std::vector<const EdgeCount *> Arrivals;
  std::vector<const SampleCount *> Samples;

  bool empty() const {
    return Departures.empty() && Arrivals.empty() && Samples.empty();
  }
};

/// For each function that is entered past its start, the sorted offsets of all
/// its entries.
using EntryLists = llvm::DenseMap<FunctionId, std::vector<uint32_t>>;

class BlockCounter {
public:
  BlockCounter(const Cfg &Graph, std::span<const uint32_t> Numbers,
               const EntryLists &Entries)
      : Graph(Graph), Numbers(Numbers), Entries(Entries),
        Blocks(Graph.Blocks.size()) {}

  YamlFunction count(const RecordsOfFunction &Records);

private:
  YamlBlock &list(uint32_t Index);
  void addArrival(const EdgeCount &Record);
  void addSample(const SampleCount &Record);
  void addDeparture(const EdgeCount &Record);
  bool addEdge(uint32_t From, const EdgeCount &Record);
  uint32_t entryNumber(CodeLocation Target) const;

  const Cfg &Graph;
  std::span<const uint32_t> Numbers;
  const EntryLists &Entries;
  /// By index. Those with no instructions are not to be listed.
  std::vector<YamlBlock> Blocks;
  uint64_t Executions = 0;
};

YamlBlock &BlockCounter::list(uint32_t Index) {
  YamlBlock &Counts = Blocks[Index];
  if (Counts.Instructions)
    return Counts;
  const BasicBlock &Source = Graph.Blocks[Index];
  Counts.Index = Index;
  Counts.Offset = Source.Offset;
  Counts.Instructions = Source.Instructions;
  for (uint32_t Target : Graph.successorsOf(Index))
    Counts.Successors.push_back({Target});
  return Counts;
}

void BlockCounter::addArrival(const EdgeCount &Record) {
  if (Record.To.Offset == 0)
    addSaturating(Executions, Record.Count);
  if (Graph.empty())
    return;
  uint32_t Index = Graph.blockAt(Record.To.Offset);
  if (const BasicBlock &Target = Graph.Blocks[Index];
      Target.Offset == Record.To.Offset &&
      (Target.IsEntry || Target.IsLandingPad))
    addSaturating(list(Index).Executions, Record.Count);
}

/// The samples stay raw: llvm-bolt scales them as it reads them
/// (YAMLProfileReader::parseFunctionProfile).
void BlockCounter::addSample(const SampleCount &Record) {
  if (Graph.empty())
    return addSaturating(Executions, Record.Count);
  if (Record.At.Offset >= Graph.InstructionStarts.size())
    return;
  uint32_t Index = Graph.blockAt(Record.At.Offset);
  YamlBlock &Counts = list(Index);
  Counts.Successors.clear();
  addSaturating(Counts.Samples, Record.Count);
  if (Graph.Blocks[Index].IsEntry)
    addSaturating(Executions, Record.Count);
}

/// Returns false if the graph has no such edge.
bool BlockCounter::addEdge(uint32_t From, const EdgeCount &Record) {
  if (Graph.Blocks[From].Targets.empty() && !Graph.hasEdgeToNext(From))
    return false;
  YamlBlock &Source = list(From);
  uint32_t To = Graph.blockAt(Record.To.Offset);
  std::optional<size_t> Position = Graph.Blocks[From].findTarget(To);
  if (!Position && To == From + 1 && Graph.hasEdgeToNext(From))
    Position = Graph.Blocks[From].Targets.size();
  if (!Position || Graph.Blocks[To].Offset != Record.To.Offset)
    return false;
  YamlSuccessor &Edge = Source.Successors[*Position];
  addSaturating(Edge.Count, Record.Count);
  addSaturating(Edge.Mispredicted, Record.Mispredicted);
  list(To);
  return true;
}

uint32_t BlockCounter::entryNumber(CodeLocation Target) const {
  if (!Target.Offset)
    return 0;
  const std::vector<uint32_t> &Offsets = Entries.at(Target.Function);
  auto Found = std::ranges::lower_bound(Offsets, Target.Offset);
  return Found != Offsets.end() && *Found == Target.Offset
             ? Found - Offsets.begin()
             : 0;
}

void BlockCounter::addDeparture(const EdgeCount &Record) {
  auto [From, To, Count, Mispredicted, InHalf] = Record;
  uint32_t Index = Graph.blockAt(From.Offset);
  bool StaysInside = From.Function == To.Function;
  if (StaysInside && To.Offset) {
    addEdge(Index, Record);
    return;
  }
  // Text may name a place before the transfer, such as the start of its block.
  const Transfer *Source = Graph.transferAt(From.Offset);
  TransferKind Kind = Source ? Source->Kind : TransferKind::Jump;
  if (StaysInside && !isCall(Kind) && addEdge(Index, Record))
    return;
  // BOLT has a use for the mispredictions only where there was a choice.
  bool HasChoice = Kind != TransferKind::Call && Kind != TransferKind::Jump;
  list(Index).Calls.push_back({From.Offset - Graph.Blocks[Index].Offset,
                               To.isKnown() ? Numbers[To.Function] : 0,
                               To.isKnown() ? entryNumber(To) : 0, Count,
                               HasChoice ? Mispredicted : 0});
}

void mergeCalls(llvm::SmallVectorImpl<YamlCall> &Calls) {
  auto KeyOf = [](const YamlCall &Call) {
    return std::tuple(Call.Offset, Call.Callee, Call.Entry);
  };
  std::ranges::sort(Calls, {}, KeyOf);
  size_t Kept = 0;
  for (const YamlCall &Next : Calls) {
    if (Kept && KeyOf(Calls[Kept - 1]) == KeyOf(Next)) {
      addSaturating(Calls[Kept - 1].Count, Next.Count);
      addSaturating(Calls[Kept - 1].Mispredicted, Next.Mispredicted);
    } else {
      Calls[Kept++] = Next;
    }
  }
  Calls.resize(Kept);
}

YamlFunction BlockCounter::count(const RecordsOfFunction &Records) {
  for (const EdgeCount *Record : Records.Arrivals)
    addArrival(*Record);
  for (const SampleCount *Record : Records.Samples)
    addSample(*Record);
  if (!Graph.empty())
    for (const EdgeCount *Record : Records.Departures)
      addDeparture(*Record);
  // Inference for a stale profile starts from the entries, sampled or not.
  if (Records.Samples.empty())
    for (uint32_t Index = 0; Index < Blocks.size(); ++Index)
      if (Graph.Blocks[Index].IsEntry)
        list(Index);

  YamlFunction Result{.Executions = Executions,
                      .BlockCount = uint32_t(Blocks.size())};
  Result.Blocks.reserve(llvm::count_if(
      Blocks, [](const YamlBlock &Next) { return Next.Instructions; }));
  for (YamlBlock &Next : Blocks)
    if (Next.Instructions) {
      mergeCalls(Next.Calls);
      Result.Blocks.push_back(std::move(Next));
    }
  return Result;
}

/// Returns where the functions that llvm-bolt decodes branch to. On x86-64
/// those are the \p Listed ones, and on AArch64 all.
std::vector<uint64_t> listTargets(const Binary &Program, GraphLookup GraphOf,
                                  std::span<const FunctionId> Listed) {
  std::vector<uint64_t> Targets;
  if (Program.file().architecture() == Architecture::AArch64) {
    Decoder Decode(Architecture::AArch64);
    for (const Function &Caller : Program.functions())
      if (!Caller.isPlt())
        Decode.guessReferences(Program.codeOf(Caller), raw(Caller.Address),
                               /*WantsNear=*/true, Targets);
    return Targets;
  }
  for (FunctionId Caller : Listed)
    for (const Transfer &Branch : GraphOf(Caller).Transfers)
      if (isDirect(Branch.Kind))
        Targets.push_back(raw(Branch.Target));
  return Targets;
}

/// The PLT of a static program has no graph. To BOLT it is one function, with
/// an entry at each slot that a decoded function goes to.
EntryLists listEntries(const FlowProfile &Profile, GraphLookup GraphOf,
                       std::span<const FunctionId> Listed) {
  const Binary &Program = Profile.program();
  EntryLists Entries;
  std::vector<FunctionId> Plts;
  for (const auto &[From, To, Count, Mispredicted, InHalf] : Profile.edges()) {
    if (!From.isKnown() || !To.isKnown() || !To.Offset ||
        To.Function == From.Function)
      continue;
    auto [Known, IsNew] = Entries.try_emplace(To.Function);
    if (Program.function(To.Function).isPlt()) {
      if (IsNew)
        Plts.push_back(To.Function);
      Known->second.push_back(To.Offset);
    } else if (IsNew) {
      for (const BasicBlock &Block : GraphOf(To.Function).Blocks)
        if (Block.IsEntry)
          Known->second.push_back(Block.Offset);
    }
  }
  if (Plts.empty())
    return Entries;
  std::vector<uint64_t> Targets = listTargets(Program, GraphOf, Listed);
  for (FunctionId Id : Plts) {
    const Function &Plt = Program.function(Id);
    std::vector<uint32_t> &Offsets = Entries[Id];
    Offsets.push_back(0);
    for (uint64_t Target : Targets)
      if (Plt.contains(LinkAddress(Target)))
        Offsets.push_back(Target - raw(Plt.Address));
    std::ranges::sort(Offsets);
    Offsets.erase(std::ranges::unique(Offsets).begin(), Offsets.end());
  }
  return Entries;
}

/// By default llvm-bolt decodes only the functions that the profile names
/// (RewriteInstance::selectFunctionsToProcess). To name the table neighbours
/// too gives it the same graphs in either mode.
std::vector<FunctionId>
chooseFunctions(const Binary &Program, GraphLookup GraphOf,
                std::span<const RecordsOfFunction> Records) {
  std::vector<FunctionId> Chosen;
  for (FunctionId Id = 0; Id < Records.size(); ++Id)
    if (!Records[Id].empty())
      Chosen.push_back(Id);
  llvm::DenseSet<FunctionId> Added;
  for (size_t Index = 0; Index < Chosen.size(); ++Index)
    for (FunctionId Neighbour : GraphOf(Chosen[Index]).TableNeighbours)
      if (Program.mainPartOf(Neighbour) == Neighbour &&
          Records[Neighbour].empty() && Added.insert(Neighbour).second)
        Chosen.push_back(Neighbour);
  std::ranges::sort(Chosen);
  return Chosen;
}

} // namespace

/// BOLT finds the symbols first, then for each PLT its slots and its header,
/// and last the functions that only an unwind entry reveals
/// (RewriteInstance::discoverFileObjects).
static std::vector<uint32_t> numberFunctions(const Binary &Program) {
  using enum Function::Origin;
  std::span<const Function> All = Program.functions();
  std::vector<uint32_t> Numbers(All.size());
  uint32_t Last = 0;
  auto NumberAll = [&](Function::Origin Source) {
    for (FunctionId Id = 0; Id < All.size(); ++Id)
      if (All[Id].Source == Source)
        Numbers[Id] = ++Last;
  };
  NumberAll(Symbol);
  for (FunctionId Id = 0; Id < All.size(); ++Id) {
    if (!All[Id].isPlt() || Numbers[Id])
      continue;
    const Section *Plt = Program.file().sectionAt(All[Id].Address);
    for (FunctionId Slot = Id;
         Slot < All.size() && Plt->contains(All[Slot].Address); ++Slot)
      if (All[Slot].Source == PltSlot)
        Numbers[Slot] = ++Last;
    if (All[Id].Source == PltHeader)
      Numbers[Id] = ++Last;
  }
  NumberAll(Frame);
  return Numbers;
}

YamlProfile countBlocks(const FlowProfile &Profile, GraphLookup GraphOf,
                        HashFiller AddHashes) {
  const Binary &Program = Profile.program();
  std::vector<RecordsOfFunction> Records(Program.functions().size());
  for (const EdgeCount &Record : Profile.edges()) {
    if (Record.From.isKnown())
      Records[Record.From.Function].Departures.push_back(&Record);
    if (Record.To.isKnown() &&
        (Record.To.Function != Record.From.Function || !Record.To.Offset))
      Records[Record.To.Function].Arrivals.push_back(&Record);
  }
  for (const SampleCount &Record : Profile.IpSamples)
    Records[Record.At.Function].Samples.push_back(&Record);
  std::vector<FunctionId> Sampled = chooseFunctions(Program, GraphOf, Records);

  YamlProfile Result{.BinaryName = Program.file().path().str(),
                     .BuildId = Program.file().buildId().toHex(),
                     .HasIpSamples = Profile.hasIpSamples()};
  if (Result.HasIpSamples)
    Result.Events = Profile.Events;
  Result.Functions.resize(Sampled.size());
  std::vector<uint32_t> Numbers = numberFunctions(Program);
  EntryLists Entries = listEntries(Profile, GraphOf, Sampled);
  tbb::parallel_for(size_t(0), Sampled.size(), [&](size_t Index) {
    FunctionId Id = Sampled[Index];
    YamlFunction &Counts = Result.Functions[Index];
    Counts = BlockCounter(GraphOf(Id), Numbers, Entries).count(Records[Id]);
    Counts.Name = Program.function(Id).name();
    Counts.Id = Numbers[Id];
    AddHashes(Id, Counts);
  });
  return Result;
}

} // namespace zbrs
