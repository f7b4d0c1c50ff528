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

/// Whether the record stays within a function, and goes to a block that BOLT
/// made up, as for a conditional tail call.
bool entersNewBlock(const Binary &Program, const BranchRecord &Record) {
  const BatEntry *Target = entryCovering(Program, Record.To);
  return Target && (Target->IsBranch || Target->Output != Record.To.Offset) &&
         Record.From.isKnown() &&
         Program.mainPartOf(Record.From.Function) ==
             Program.mainPartOf(Record.To.Function);
}

/// A branch that BOLT added has no entry, and stands for the one before it.
Location originalSourceOf(const Binary &Program, Location Source) {
  if (const BatEntry *Entry = entryCovering(Program, Source))
    Source.Offset = Entry->Output;
  return originalOf(Program, Source);
}

} // namespace

void addBlockCrossings(const Binary &Program, Location Start, uint32_t End,
                       uint64_t Count, std::vector<BranchRecord> &Crossings) {
  const BatPart &Part = *Program.partOf(Start.Function);
  auto Next = entryAfter(Part, Start.Offset);
  auto First =
      std::find_if_not(std::reverse_iterator(Next), Part.Entries.rend(),
                       std::mem_fn(&BatEntry::IsBranch));
  if (First == Part.Entries.rend())
    return;
  Location From{Program.mainPartOf(Start.Function), First->Input};
  for (; Next != Part.Entries.end() && Next->Output <= End; ++Next) {
    if (Next->IsBranch)
      continue;
    Crossings.push_back({From, {From.Function, Next->Input}, Count});
    From.Offset = Next->Input;
  }
}

void keepOriginalEdges(const Binary &Program,
                       std::vector<BranchRecord> &Records,
                       AttributionStats &Stats) {
  Decoder Decode(Program.file().architecture());
  for (BranchRecord &Record : Records)
    if (isInOldCopy(Program, Record.To))
      Record.To = followOldCopy(Program, Decode, Record.To);
  std::erase_if(Records, [&](const BranchRecord &Record) {
    if (entersNewBlock(Program, Record)) {
      Stats.withdraw(BranchFate::NoEdge, Record.Count);
      return true;
    }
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
