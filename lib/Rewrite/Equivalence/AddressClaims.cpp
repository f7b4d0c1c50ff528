//===- AddressClaims.cpp - Whether two addresses are of the same object ---===//

#include "CodeWalker.h"

#include "zbrs/Rewrite/Pins.h"

namespace zbrs {

void CodeWalker::expectTable(LinkAddress Source, const JumpTable &Table,
                             LinkAddress New) {
  if (!VisitedTables.insert({raw(Table.Start), raw(New)}).second)
    return;
  ByteCursor Entries(Output.bytesFrom(New));
  for (LinkAddress Target : Table.Targets) {
    LinkAddress Entry = Table.IsRelative ? New + Entries.read<int32_t>()
                                         : Entries.read<LinkAddress>();
    if (Entries.failed())
      return noteDifference(Difference::Kind::Operand, Source, Target);
    if (raw(Target))
      push({Source, Target, Entry, /*KeepsFrame=*/true});
  }
}

/// If the old address lies in a constant island, checks that the new address
/// has the same data. Returns false if the old address lies in no island.
bool CodeWalker::expectIsland(FunctionId Id, const AddressPair &Pair) {
  auto Islands = Program.islandsIn(Program.function(Id));
  auto Island =
      std::ranges::upper_bound(Islands, Pair.Old, {}, &ConstantIsland::End);
  if (Island == Islands.end() || Island->Start > Pair.Old)
    return false;
  uint64_t Size = Island->End - Pair.Old;
  // The copied island has no relocations, so a pointer in it cannot be checked.
  // The copy must also keep its alignment, on which loads may rely.
  constexpr uint64_t WidestLoad = 16;
  if (Pair.Mask != UINT64_MAX ||
      !References.relocationsIn(Pair.Old, Size).empty() ||
      llvm::MinAlign(raw(Pair.New), WidestLoad / 2) <
          llvm::MinAlign(raw(Pair.Old), WidestLoad / 2) ||
      asText(OldCode.codeFrom(Pair.Old)).take_front(Size) !=
          asText(NewCode.codeFrom(Pair.New)).take_front(Size))
    noteDifference(Difference::Kind::Operand, Pair.Old);
  return true;
}

/// An AArch64 switch adds an offset, which has no relocation, to a label. Any
/// instruction may be the target, so each must keep its offset in the function.
void CodeWalker::expectSameOffsets(FunctionId Id) {
  if (!HaveFixedOffsets.insert(Id).second)
    return;
  const Function &Owner = Program.function(Id);
  for (uint64_t Offset = 0; Offset < Owner.Size; Offset += 4)
    if (LinkAddress Old = Owner.Address + Offset; llvm::none_of(
            Program.islandsIn(Owner), [&](const ConstantIsland &Data) {
              return Data.Start <= Old && Old < Data.End;
            }))
      expectEntry(Old, Old, Map.find(Id)->Entry + Offset);
}

void CodeWalker::expectAddress(LinkAddress Source, const AddressPair &Pair) {
  auto [Old, New, Mask] = Pair;
  auto Is = [New = New, Mask = Mask](LinkAddress Wanted) {
    return !((raw(Wanted) ^ raw(New)) & Mask);
  };
  if (const JumpTable *Table = References.findTable(Old);
      Table && (Mask == UINT64_MAX || Is(Old)))
    return expectTable(Source, *Table, Is(Old) ? Old : New);
  FunctionId Id = Map.findMovedFrom(Old);
  if (Id == NoFunction) {
    if (!Is(Old))
      noteDifference(Difference::Kind::Operand, Source,
                     LinkAddress(raw(Old) - 1));
    return;
  }
  if (expectIsland(Id, Pair))
    return;

  const Function &Target = Program.function(Id);
  if (Old != Target.Address && Mask == UINT64_MAX) {
    expectEntry(Source, Old, New);
    if (Output.architecture() == Architecture::AArch64 &&
        Target.contains(Source) && References.Traits[Id].HasIndirectJump)
      expectSameOffsets(Id);
    return;
  }
  // Programs compare function pointers, so a pointer must hold the new entry
  // itself, and not the address of a jump to the entry.
  LinkAddress Entry = Map.find(Id)->Entry;
  if (Old != Target.Address || !Is(Entry))
    noteDifference(Is(Old) ? Difference::Kind::OldCode
                           : Difference::Kind::Operand,
                   Source, Old);
  else if (PointedTo.try_emplace(raw(Entry), Id).first->second != Id)
    Found.note(Id, {Difference::Kind::Folded, Old});
  else if (raw(Entry) % findAlignment(Program, Id))
    Found.note(Id, {Difference::Kind::Alignment, Old});
}

} // namespace zbrs
