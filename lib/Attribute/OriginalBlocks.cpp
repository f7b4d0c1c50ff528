//===- OriginalBlocks.cpp - Counts by block of the original ---------------===//

#include "OriginalBlocks.h"
#include "BlockCounter.h"
#include "Translate.h"

#include <algorithm>
#include <map>

namespace zbrs {
namespace {

/// BOLT notes a block of its own making with neither index nor hash.
bool isOriginalBlock(const BatEntry &Entry) {
  return !Entry.IsBranch && (Entry.BlockIndex || !Entry.Input);
}

/// Returns the blocks that the note has of the function whose main part is
/// \p Main, in their original order. It can lack some that BOLT deleted.
std::vector<const BatEntry *> listKnownBlocks(const Binary &Program,
                                              FunctionId Main) {
  std::vector<const BatEntry *> Known;
  for (FunctionId Id : Program.familyOf(Main))
    if (Program.mainPartOf(Id) == Main)
      for (const BatEntry &Entry : Program.partOf(Id)->Entries)
        if (isOriginalBlock(Entry) &&
            Entry.BlockIndex < Program.partOf(Main)->BlockCount)
          Known.push_back(&Entry);
  std::ranges::stable_sort(Known, {}, &BatEntry::Input);
  Known.erase(std::ranges::unique(Known, {}, &BatEntry::Input).begin(),
              Known.end());
  if (!Known.empty() && Known.front()->Input != 0)
    Known.clear();
  return Known;
}

Cfg readOriginalBlocks(const Binary &Program, FunctionId Main) {
  const BatPart &Part = *Program.partOf(Main);
  Cfg Graph{.Hash = Part.Hash};
  for (const BatEntry *Entry : listKnownBlocks(Program, Main))
    Graph.Blocks.push_back(
        {.Offset = Entry->Input,
         .IsEntry = !Entry->Input || std::ranges::binary_search(
                                         Part.SecondaryEntries, Entry->Input),
         .Instructions = 1, // Unknown, and BOLT does not check it.
         .Hash = Entry->BlockHash});
  return Graph;
}

/// Turns positions among the known blocks into the original's indices.
void restoreIndices(const Binary &Program, FunctionId Main,
                    FunctionCounts &Counts) {
  std::vector<const BatEntry *> Known = listKnownBlocks(Program, Main);
  Counts.BlockCount = Program.partOf(Main)->BlockCount;
  for (BlockCounts &Listed : Counts.Blocks) {
    Listed.Index = Known[Listed.Index]->BlockIndex;
    for (SuccessorCount &Edge : Listed.Successors)
      Edge.Index = Known[Edge.Index]->BlockIndex;
  }
}

/// Whether a call or tail call at \p Entry is one of the original's. The first
/// instruction of a block has no entry of its own. BOLT can put a tail call
/// there if the block did nothing but lead to one; the hash of its opcodes,
/// which leaves out jumps within the function, is then that of no text.
bool isOriginalCall(const BatEntry &Entry, Flow Kind) {
  if (Kind == Flow::Conditional)
    return false;
  constexpr uint16_t HashOfNoOpcodes = 0x94c2;
  return Entry.IsBranch || isCall(Kind) ||
         (isOriginalBlock(Entry) &&
          uint16_t(Entry.BlockHash >> 16) != HashOfNoOpcodes);
}

/// Returns the entry of the block that holds \p Place, which must have one.
const BatEntry *blockEntryOf(const Binary &Program, Location Place) {
  const BatEntry *Entry = entryCovering(Program, Place);
  while (Entry->IsBranch &&
         Entry != Program.partOf(Place.Function)->Entries.data())
    --Entry;
  return Entry;
}

void addTarget(Block &Source, uint32_t Target) {
  if (!llvm::is_contained(Source.Targets, Target))
    Source.Targets.push_back(Target);
}

/// Enters what \p Record shows into \p Original, the graph of its source.
/// Returns false unless the original is sure to have such an edge or call.
bool learnFrom(const Binary &Program, const BranchRecord &Record,
               const Cfg &Optimised, Cfg &Original) {
  const BatEntry *Source = entryCovering(Program, Record.From);
  if (!Source || Original.empty())
    return false;
  auto At = Optimised.transfersIn(Record.From.Offset, Record.From.Offset + 1);
  Flow Kind = At.empty() ? Flow::Next : At.front().Kind;
  Location To = originalOf(Program, Record.To);
  bool IsDirectJump = isDirect(Kind) && !isCall(Kind);
  if (To.Function == Program.mainPartOf(Record.From.Function) &&
      (To.Offset || IsDirectJump)) {
    // A branch between two pieces of one original block is no loop.
    uint32_t From = Original.blockAt(Source->Input);
    uint32_t Target = Original.blockAt(To.Offset);
    if (From == Target &&
        blockEntryOf(Program, Record.From) != entryCovering(Program, Record.To))
      return false;
    // BOLT has no edges for a computed goto, whose labels it takes for entries.
    if (Kind == Flow::IndirectJump && Original.Blocks[Target].IsEntry)
      return false;
    addTarget(Original.Blocks[From], Target);
  } else if (Source->Output != Record.From.Offset ||
             !isOriginalCall(*Source, Kind)) {
    // BOLT makes up tail calls, and folds them into conditional jumps.
    return false;
  }
  if (Source->Output == Record.From.Offset || !To.Offset)
    Original.Transfers.push_back({.Offset = Source->Input, .Kind = Kind});
  return true;
}

/// The same, for a fall-through between the note's blocks.
bool learnFromCrossing(const BranchRecord &Crossing, Cfg &Original) {
  if (Original.empty() || !Crossing.To.Offset)
    return false;
  uint32_t From = Original.blockAt(Crossing.From.Offset);
  uint32_t Target = Original.blockAt(Crossing.To.Offset);
  if (From == Target)
    return false;
  addTarget(Original.Blocks[From], Target);
  Original.Transfers.push_back(
      {.Offset = Crossing.From.Offset, .Kind = Flow::Next});
  return true;
}

} // namespace

BlockProfile countOriginalBlocks(const Binary &Program,
                                 std::vector<std::unique_ptr<Cfg>> Graphs,
                                 ProfileParts Parts,
                                 std::vector<BranchRecord> Crossings) {
  // A branch that was sent on from an old address may reach unsampled code.
  Parts.forEachLocation([&](Location &Place) {
    if (auto &Graph = Graphs[Program.mainPartOf(Place.Function)]; !Graph)
      Graph = std::make_unique<Cfg>();
  });
  for (const BranchRecord &Crossing : Crossings)
    if (auto &Graph = Graphs[Crossing.From.Function]; !Graph)
      Graph = std::make_unique<Cfg>();
  std::map<FunctionId, Cfg> Originals;
  for (FunctionId Id = 0; Id < Graphs.size(); ++Id)
    if (Graphs[Id] && Program.partOf(Id) && Program.mainPartOf(Id) == Id)
      Originals[Id] = readOriginalBlocks(Program, Id);

  for (BranchRecord &Record : Parts.Branches) {
    FunctionId Main = Program.mainPartOf(Record.From.Function);
    auto Original = Originals.find(Main);
    if (Original == Originals.end() ||
        learnFrom(Program, Record, *Graphs[Record.From.Function],
                  Original->second))
      continue;
    // The arrival in another function still counts.
    Record.From = {};
    if (Program.mainPartOf(Record.To.Function) == Main)
      Record.To = {};
  }
  std::erase_if(Crossings, [&](const BranchRecord &Crossing) {
    return !learnFromCrossing(Crossing, Originals.at(Crossing.From.Function));
  });
  translate(Program, Parts, Crossings);

  for (const SampleRecord &Record : Parts.Samples)
    if (auto Original = Originals.find(Record.At.Function);
        Original != Originals.end())
      if (auto &Starts = Original->second.InstructionStarts;
          Starts.size() <= Record.At.Offset)
        Starts.resize(Record.At.Offset + 1);
  for (auto &[Id, Original] : Originals) {
    std::ranges::stable_sort(Original.Transfers, {}, &Transfer::Offset);
    *Graphs[Id] = std::move(Original);
  }
  for (const std::unique_ptr<Cfg> &Graph : Graphs)
    if (Graph)
      std::erase_if(Graph->TableNeighbours, [&](FunctionId Id) {
        return Program.mainPartOf(Id) != Id;
      });

  BlockProfile Result = countBlocks(Program, Graphs, Parts);
  std::vector<uint32_t> Numbers = numberFunctions(Program);
  std::map<uint32_t, FunctionId> ByNumber;
  for (FunctionId Id : llvm::make_first_range(Originals))
    ByNumber[Numbers[Id]] = Id;
  for (FunctionCounts &Counts : Result.Functions)
    if (auto Main = ByNumber.find(Counts.Id); Main != ByNumber.end())
      restoreIndices(Program, Main->second, Counts);
  return Result;
}

} // namespace zbrs
