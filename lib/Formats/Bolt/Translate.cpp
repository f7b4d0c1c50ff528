//===- Translate.cpp - From optimised code back to the original -----------===//

#include "Translate.h"

#include "zbrs/Formats/Bolt/Conversion.h"

#include <algorithm>

namespace zbrs {
namespace {

auto entryAfter(const BatPart &Part, uint32_t Offset) {
  return std::ranges::upper_bound(Part.Entries, Offset, {}, &BatEntry::Output);
}

/// Whether \p Place is in the old copy of a function that has moved, of which
/// only a jump to the new one is ever run. BOLT names it NAME.org.0
/// (PatchEntries::runOnFunctions).
bool isInOldCopy(const Binary &Program, CodeLocation Place) {
  return Place.isKnown() && !Program.partOf(Place.Function) &&
         Program.function(Place.Function).Stem.ends_with(".org.0");
}

CodeLocation followOldCopy(const Binary &Program, const Decoder &Decode,
                           CodeLocation Place) {
  LinkAddress Address = Program.addressOf(Place);
  auto Jump = Decode.decode(Program.file().bytesFrom(Address), raw(Address));
  if (!Jump || Jump->Kind != TransferKind::Jump)
    return {};
  return Program.place(LinkAddress(Jump->Operand));
}

bool isSplitOff(const Binary &Program, FunctionId Id) {
  return Program.mainPartOf(Id) != Id;
}

bool staysInFunction(const Binary &Program, const EdgeCount &Record) {
  return Record.From.isKnown() && Program.mainPartOf(Record.From.Function) ==
                                      Program.mainPartOf(Record.To.Function);
}

/// Whether the record stays within a function, and goes to a block that BOLT
/// made up, as for a conditional tail call or for inlined code.
bool entersNewBlock(const Binary &Program, const EdgeCount &Record) {
  if (!staysInFunction(Program, Record))
    return false;
  if (const BatEntry *Target = entryCovering(Program, Record.To))
    return Target->IsBranch || Target->Output != Record.To.Offset;
  return isSplitOff(Program, Record.To.Function);
}

/// Whether the note is silent on \p Place. Inlined code has no entries, and
/// neither has the rest of the block that called it. Such code belongs to the
/// entry before it only if that can run straight into it.
bool isUntraceable(const Binary &Program, const Cfg &Graph,
                   CodeLocation Place) {
  const BatEntry *Entry = entryCovering(Program, Place);
  if (!Entry)
    return isSplitOff(Program, Place.Function);
  return llvm::any_of(Graph.transfersIn(Entry->Output, Place.Offset),
                      [](const Transfer &Passed) {
                        return Passed.Kind != TransferKind::Conditional &&
                               !isCall(Passed.Kind);
                      });
}

/// A branch that BOLT added has no entry, and stands for the one before it.
CodeLocation originalSourceOf(const Binary &Program, CodeLocation Source) {
  if (const BatEntry *Entry = entryCovering(Program, Source))
    Source.Offset = Entry->Output;
  return originalOf(Program, Source);
}

/// The fall-throughs between the note's blocks, each once.
struct Crossings {
  std::vector<EdgeCount> Edges;
  /// By function and entry of the note, the number of the edge into it, from 1.
  std::vector<std::vector<uint32_t>> Numbers;
};

/// Counts each boundary between the note's blocks that \p Run crosses
/// (BoltAddressTranslation::getFallthroughsInTrace).
void addBlockCrossings(const Binary &Program, const Cfg &Graph,
                       const RunCount &Run, Crossings &Sum) {
  CodeLocation Start = Run.Start;
  Start.Offset -= Run.IsAfterReturn && Start.Offset; // Back into the call.
  const BatPart &Part = *Program.partOf(Start.Function);
  FunctionId Main = Program.mainPartOf(Start.Function);
  std::vector<uint32_t> &Numbers = Sum.Numbers[Start.Function];
  Numbers.resize(Part.Entries.size());
  auto Next = entryAfter(Part, Start.Offset);
  auto First =
      std::find_if_not(std::reverse_iterator(Next), Part.Entries.rend(),
                       std::mem_fn(&BatEntry::IsBranch));
  CodeLocation From;
  if (First != Part.Entries.rend() && !isUntraceable(Program, Graph, Start))
    From = {Main, First->Input};
  for (; Next != Part.Entries.end() && Next->Output <= Run.End; ++Next) {
    if (Next->IsBranch)
      continue;
    CodeLocation To{Main, Next->Input};
    if (From.isKnown()) {
      uint32_t &Number = Numbers[Next - Part.Entries.begin()];
      if (!Number) {
        Sum.Edges.push_back({From, To, 0});
        Number = Sum.Edges.size();
      }
      uint64_t &Count = Sum.Edges[Number - 1].Count;
      Count = llvm::SaturatingAdd(Count, Run.Count);
    }
    From = To;
  }
}

} // namespace

FlowProfile keepOriginalEdges(const FlowProfile &Optimised) {
  const Binary &Program = Optimised.program();
  const GraphSet &Graphs = *Optimised.Graphs;
  FlowProfile Kept{.Graphs = Optimised.Graphs,
                   .Branches = Optimised.Branches,
                   .IpSamples = Optimised.IpSamples,
                   .Loads = Optimised.Loads,
                   .Events = Optimised.Events,
                   .Stats = Optimised.Stats};
  std::vector<EdgeCount> &Records = Kept.Branches;
  for (const EdgeCount &Edge : Optimised.FallThroughs)
    if (!Program.partOf(Edge.From.Function))
      Records.push_back(Edge);
  Crossings Crossed;
  Crossed.Numbers.resize(Program.functions().size());
  for (const RunCount &Run : Optimised.Runs)
    if (FunctionId Id = Run.Start.Function; Program.partOf(Id))
      addBlockCrossings(Program, Graphs[Id], Run, Crossed);
  Kept.FallThroughs = std::move(Crossed.Edges);

  Decoder Decode(Program.file().architecture());
  for (EdgeCount &Record : Records) {
    if (isInOldCopy(Program, Record.To))
      Record.To = followOldCopy(Program, Decode, Record.To);
    bool HasNoSource =
        Record.From.isKnown() &&
        isUntraceable(Program, Graphs[Record.From.Function], Record.From);
    if (entersNewBlock(Program, Record) ||
        (HasNoSource && staysInFunction(Program, Record))) {
      Kept.Stats.withdraw(BranchFate::NoEdge, Record.Count);
      Record = {};
    } else if (HasNoSource) {
      Record.From = {}; // The arrival in another function still counts.
    }
  }
  std::erase_if(Records, [&](const EdgeCount &Record) {
    return isInOldCopy(Program, Record.From) ||
           (!Record.From.isKnown() && !Record.To.isKnown());
  });
  return Kept;
}

const BatEntry *entryCovering(const Binary &Program, CodeLocation Place) {
  const BatPart *Part = Program.partOf(Place.Function);
  if (!Part)
    return nullptr;
  auto After = entryAfter(*Part, Place.Offset);
  return After == Part->Entries.begin() ? nullptr : &After[-1];
}

CodeLocation originalOf(const Binary &Program, CodeLocation Place) {
  if (const BatEntry *Entry = entryCovering(Program, Place))
    Place.Offset += Entry->Input - Entry->Output;
  return {Program.mainPartOf(Place.Function), Place.Offset};
}

void translate(FlowProfile &Kept) {
  const Binary &Program = Kept.program();
  Kept.IsTranslated = Kept.HasBlockSources = true;
  for (EdgeCount &Edge : Kept.Branches) {
    Edge.From = originalSourceOf(Program, Edge.From);
    Edge.To = originalOf(Program, Edge.To);
  }
  for (SampleCount &Sample : Kept.IpSamples)
    Sample.At = originalOf(Program, Sample.At);
  for (LoadCount &Load : Kept.Loads)
    Load.At = originalOf(Program, Load.At);
}

FlowProfile toOriginal(const FlowProfile &Optimised) {
  FlowProfile Kept = keepOriginalEdges(Optimised);
  translate(Kept);
  return Kept;
}

} // namespace zbrs
