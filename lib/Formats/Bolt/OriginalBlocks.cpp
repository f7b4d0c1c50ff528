//===- OriginalBlocks.cpp - Counts by block of the original ---------------===//

#include "OriginalBlocks.h"

#include "Translate.h"

#include <algorithm>
#include <map>

namespace zbrs {
namespace {

/// BOLT notes a block of its own making with neither index nor hash
/// (BoltAddressTranslation::writeMaps).
bool isOriginalBlock(const BatEntry &Entry) {
  return !Entry.IsBranch && (Entry.BlockIndex || !Entry.Input);
}

/// Returns the blocks that the note has of the function whose main part is
/// \p Main, in their original order. It can lack some that BOLT deleted.
std::vector<const BatEntry *> listKnownBlocks(const Binary &Program,
                                              FunctionId Main) {
  std::vector<const BatEntry *> Known;
  for (FunctionId Id : Program.fragmentsOf(Main))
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
  Cfg Graph;
  for (const BatEntry *Entry : listKnownBlocks(Program, Main))
    Graph.Blocks.push_back(
        {.Offset = Entry->Input,
         .IsEntry = !Entry->Input || std::ranges::binary_search(
                                         Part.SecondaryEntries, Entry->Input),
         .Instructions = 1}); // Unknown, and BOLT does not check it.
  return Graph;
}

/// Turns positions among the known blocks into the original's indices, and adds
/// the hashes.
void restoreIndices(const Binary &Program, FunctionId Main,
                    YamlFunction &Counts) {
  std::vector<const BatEntry *> Known = listKnownBlocks(Program, Main);
  Counts.BlockCount = Program.partOf(Main)->BlockCount;
  Counts.Hash = Program.partOf(Main)->Hash;
  for (YamlBlock &Listed : Counts.Blocks) {
    Listed.Hash = Known[Listed.Index]->BlockHash;
    Listed.Index = Known[Listed.Index]->BlockIndex;
    for (YamlSuccessor &Edge : Listed.Successors)
      Edge.Index = Known[Edge.Index]->BlockIndex;
  }
}

/// Whether a call or tail call at \p Entry is one of the original's. The first
/// instruction of a block has no entry of its own. BOLT can put a tail call
/// there if the block did nothing but lead to one; the hash of its opcodes,
/// which leaves out jumps within the function, is then that of no text.
bool isOriginalCall(const BatEntry &Entry, TransferKind Kind) {
  if (Kind == TransferKind::Conditional)
    return false;
  constexpr uint16_t HashOfNoOpcodes = 0x94c2;
  return Entry.IsBranch || isCall(Kind) ||
         (isOriginalBlock(Entry) &&
          uint16_t(Entry.BlockHash >> 16) != HashOfNoOpcodes);
}

/// Returns the entry of the block that holds \p Place, which must have one.
const BatEntry *blockEntryOf(const Binary &Program, CodeLocation Place) {
  const BatEntry *Entry = entryCovering(Program, Place);
  while (Entry->IsBranch &&
         Entry != Program.partOf(Place.Function)->Entries.data())
    --Entry;
  return Entry;
}

void addTarget(BasicBlock &Source, uint32_t Target) {
  if (Source.Targets.size() > 2 || !llvm::is_contained(Source.Targets, Target))
    Source.Targets.push_back(Target);
}

/// Gives the lists that addTarget() and others have filled their usual order.
void putInOrder(Cfg &Original) {
  std::ranges::stable_sort(Original.Transfers, {}, &Transfer::Offset);
  for (BasicBlock &Block : Original.Blocks)
    if (auto &Targets = Block.Targets; Targets.size() > 2) {
      std::ranges::sort(Targets);
      Targets.erase(std::ranges::unique(Targets).begin(), Targets.end());
    }
}

/// Enters what \p Record shows into \p Original, the graph of its source.
/// Returns false unless the original is sure to have such an edge or call.
bool learnFrom(const Binary &Program, const EdgeCount &Record,
               const Cfg &Optimised, Cfg &Original) {
  const BatEntry *Source = entryCovering(Program, Record.From);
  if (!Source || Original.empty())
    return false;
  const Transfer *At = Optimised.transferAt(Record.From.Offset);
  TransferKind Kind = At ? At->Kind : TransferKind::Next;
  CodeLocation To = originalOf(Program, Record.To);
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
    if (Kind == TransferKind::IndirectJump && Original.Blocks[Target].IsEntry)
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
bool learnFromCrossing(const EdgeCount &Crossing, Cfg &Original) {
  if (Original.empty() || !Crossing.To.Offset)
    return false;
  uint32_t From = Original.blockAt(Crossing.From.Offset);
  uint32_t Target = Original.blockAt(Crossing.To.Offset);
  if (From == Target)
    return false;
  addTarget(Original.Blocks[From], Target);
  Original.Transfers.push_back(
      {.Offset = Crossing.From.Offset, .Kind = TransferKind::Next});
  return true;
}

} // namespace

YamlProfile countOriginalBlocks(const FlowProfile &Optimised,
                                HashFiller AddHashes) {
  const Binary &Program = Optimised.program();
  GraphSet &Graphs = *Optimised.Graphs;
  FlowProfile Kept = keepOriginalEdges(Optimised);

  std::map<FunctionId, Cfg> Originals;
  std::vector<FunctionId> Listed = Kept.listFunctions();
  // A branch that was sent on from an old address may reach unsampled code.
  Graphs.buildWithNeighbours(Listed);
  for (FunctionId Id = 0; Id < Program.functions().size(); ++Id)
    llvm::append_range(Listed, Graphs[Id].TableNeighbours);
  for (FunctionId Id : Listed)
    if (FunctionId Main = Program.mainPartOf(Id);
        Program.partOf(Main) && !Originals.contains(Main))
      Originals[Main] = readOriginalBlocks(Program, Main);

  for (EdgeCount &Record : Kept.Branches) {
    FunctionId Main = Program.mainPartOf(Record.From.Function);
    auto Original = Originals.find(Main);
    if (Original == Originals.end() ||
        learnFrom(Program, Record, Graphs[Record.From.Function],
                  Original->second))
      continue;
    // The arrival in another function still counts.
    Record.From = {};
    if (Program.mainPartOf(Record.To.Function) == Main)
      Record.To = {};
  }
  std::erase_if(Kept.FallThroughs, [&](const EdgeCount &Crossing) {
    return !learnFromCrossing(Crossing, Originals.at(Crossing.From.Function));
  });
  translate(Kept);
  for (const SampleCount &Record : Kept.IpSamples)
    if (auto Original = Originals.find(Record.At.Function);
        Original != Originals.end())
      if (auto &Starts = Original->second.InstructionStarts;
          Starts.size() <= Record.At.Offset)
        Starts.resize(Record.At.Offset + 1);
  for (Cfg &Original : llvm::make_second_range(Originals))
    putInOrder(Original);

  return countBlocks(
      Kept,
      [&](FunctionId Id) -> const Cfg & {
        auto Original = Originals.find(Id);
        return Original == Originals.end() ? Graphs[Id] : Original->second;
      },
      [&](FunctionId Id, YamlFunction &Counts) {
        if (Originals.contains(Id))
          restoreIndices(Program, Id, Counts);
        else
          AddHashes(Id, Counts);
      });
}

} // namespace zbrs
