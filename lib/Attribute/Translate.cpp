//===- Translate.cpp - From optimised code back to the original -----------===//

#include "Translate.h"
#include "zbrs/Disasm/Decoder.h"

#include <algorithm>

namespace zbrs {
namespace {

auto entryAfter(const BatPart &Part, uint32_t Offset) {
  return std::ranges::upper_bound(Part.Entries, Offset, {}, &BatEntry::Output);
}

/// Whether \p Place is in the old copy of a function that has moved, of which
/// only a jump to the new one is ever run. BOLT names it NAME.org.0.
bool isInOldCopy(const Binary &Program, Location Place) {
  return Place.isKnown() && !Program.partOf(Place.Function) &&
         Program.function(Place.Function).Stem.ends_with(".org.0");
}

Location followOldCopy(const Binary &Program, const Decoder &Decode,
                       Location Place) {
  LinkAddress Address = Program.function(Place.Function).Address + Place.Offset;
  auto Jump = Decode.decode(Program.file().bytesFrom(Address), raw(Address));
  if (!Jump || Jump->Kind != Flow::Jump)
    return {};
  return Program.place(LinkAddress(Jump->Operand));
}

bool isSplitOff(const Binary &Program, FunctionId Id) {
  return Program.mainPartOf(Id) != Id;
}

bool staysInFunction(const Binary &Program, const BranchRecord &Record) {
  return Record.From.isKnown() && Program.mainPartOf(Record.From.Function) ==
                                      Program.mainPartOf(Record.To.Function);
}

/// Whether the record stays within a function, and goes to a block that BOLT
/// made up, as for a conditional tail call or for inlined code.
bool entersNewBlock(const Binary &Program, const BranchRecord &Record) {
  if (!staysInFunction(Program, Record))
    return false;
  if (const BatEntry *Target = entryCovering(Program, Record.To))
    return Target->IsBranch || Target->Output != Record.To.Offset;
  return isSplitOff(Program, Record.To.Function);
}

/// Whether the note is silent on \p Place. Inlined code has no entries, and
/// neither has the rest of the block that called it. Such code belongs to the
/// entry before it only if that can run straight into it.
bool isUntraceable(const Binary &Program, const Cfg &Graph, Location Place) {
  const BatEntry *Entry = entryCovering(Program, Place);
  if (!Entry)
    return isSplitOff(Program, Place.Function);
  return llvm::any_of(Graph.transfersIn(Entry->Output, Place.Offset),
                      [](const Transfer &Passed) {
                        return Passed.Kind != Flow::Conditional &&
                               !isCall(Passed.Kind);
                      });
}

/// A branch that BOLT added has no entry, and stands for the one before it.
Location originalSourceOf(const Binary &Program, Location Source) {
  if (const BatEntry *Entry = entryCovering(Program, Source))
    Source.Offset = Entry->Output;
  return originalOf(Program, Source);
}

} // namespace

void addBlockCrossings(const Binary &Program, const Cfg &Graph, Location Start,
                       uint32_t End, uint64_t Count,
                       std::vector<BranchRecord> &Crossings) {
  const BatPart &Part = *Program.partOf(Start.Function);
  FunctionId Main = Program.mainPartOf(Start.Function);
  auto Next = entryAfter(Part, Start.Offset);
  auto First =
      std::find_if_not(std::reverse_iterator(Next), Part.Entries.rend(),
                       std::mem_fn(&BatEntry::IsBranch));
  Location From;
  if (First != Part.Entries.rend() && !isUntraceable(Program, Graph, Start))
    From = {Main, First->Input};
  for (; Next != Part.Entries.end() && Next->Output <= End; ++Next) {
    if (Next->IsBranch)
      continue;
    Location To{Main, Next->Input};
    if (From.isKnown())
      Crossings.push_back({From, To, Count});
    From = To;
  }
}

void keepOriginalEdges(const Binary &Program,
                       std::span<const std::unique_ptr<Cfg>> Graphs,
                       std::vector<BranchRecord> &Records,
                       AttributionStats &Stats) {
  Decoder Decode(Program.file().architecture());
  for (BranchRecord &Record : Records) {
    if (isInOldCopy(Program, Record.To))
      Record.To = followOldCopy(Program, Decode, Record.To);
    bool HasNoSource =
        Record.From.isKnown() &&
        isUntraceable(Program, *Graphs[Record.From.Function], Record.From);
    if (entersNewBlock(Program, Record) ||
        (HasNoSource && staysInFunction(Program, Record))) {
      Stats.withdraw(BranchFate::NoEdge, Record.Count);
      Record = {};
    } else if (HasNoSource) {
      Record.From = {}; // The arrival in another function still counts.
    }
  }
  std::erase_if(Records, [&](const BranchRecord &Record) {
    return isInOldCopy(Program, Record.From) ||
           (!Record.From.isKnown() && !Record.To.isKnown());
  });
}

const BatEntry *entryCovering(const Binary &Program, Location Place) {
  const BatPart *Part = Program.partOf(Place.Function);
  if (!Part)
    return nullptr;
  auto After = entryAfter(*Part, Place.Offset);
  return After == Part->Entries.begin() ? nullptr : &After[-1];
}

Location originalOf(const Binary &Program, Location Place) {
  if (const BatEntry *Entry = entryCovering(Program, Place))
    Place.Offset += Entry->Input - Entry->Output;
  return {Program.mainPartOf(Place.Function), Place.Offset};
}

void translate(const Binary &Program, ProfileParts &Parts,
               std::span<const BranchRecord> Crossings) {
  Parts.IsTranslated = true;
  for (BranchRecord &Record : Parts.Branches) {
    Record.From = originalSourceOf(Program, Record.From);
    Record.To = originalOf(Program, Record.To);
  }
  llvm::append_range(Parts.Branches, Crossings);
  for (SampleRecord &Record : Parts.Samples)
    Record.At = originalOf(Program, Record.At);
}

} // namespace zbrs
