//===- JumpTables.cpp - Finds jump tables by their relocations ------------===//

#include "JumpTables.h"

#include "zbrs/Elf/Unwind.h"

namespace zbrs {

bool isInSameFunction(const Binary &Program, FunctionId Member,
                      LinkAddress Address) {
  return llvm::any_of(Program.fragmentsOf(Member), [&](FunctionId Id) {
    const Function &Part = Program.function(Id);
    return Address - Part.Address <= Part.Size;
  });
}

/// Builds a table from the leading \p Entries that point into \p User.
static JumpTable readTable(const Binary &Program, FunctionId User,
                           std::span<const Relocation> Entries) {
  const Relocation &First = Entries.front();
  JumpTable Table{First.Place, 0, First.Form == Relocation::Kind::PCRelative};
  uint64_t EntrySize = Table.IsRelative ? 4 : 8;
  std::vector<FunctionId> Parts = Program.fragmentsOf(User);
  bool HasLabel = false;
  for (const Relocation &Entry : Entries) {
    LinkAddress Target = Entry.target() + (Table.IsRelative ? -Table.Size : 0);
    if (Entry.Place != Table.Start + Table.Size || Entry.Size != EntrySize ||
        Entry.Source != Relocation::Table::Static || Entry.Form != First.Form ||
        !isInSameFunction(Program, User, Target))
      break;
    CodeLocation Place = Program.place(Target);
    bool IsInside = llvm::is_contained(Parts, Place.Function) &&
                    Program.function(Place.Function).contains(Target);
    HasLabel |= IsInside && (Place.Offset || Place.Function != User);
    Table.Targets.push_back(IsInside ? Target : LinkAddress());
    Table.Size += EntrySize;
  }
  // Absolute entries that point to no inner label are function pointers.
  if (!HasLabel && !Table.IsRelative)
    Table.Size = 0;
  return Table;
}

std::vector<JumpTable> findJumpTables(const Binary &Program,
                                      const CodeReferences &References) {
  std::vector<JumpTable> Tables;
  const auto &Uses = References.TableUses;
  for (auto [Start, User] : Uses) {
    if (!Tables.empty() && Tables.back().Start == Start)
      continue;
    // A table's size is not recorded, so read at most up to the next table.
    auto Next = std::ranges::upper_bound(Uses, std::pair(Start, NoFunction));
    JumpTable Table = readTable(
        Program, User,
        placedIn(References.Pointers, Start,
                 Next == Uses.end() ? ~raw(Start) : Next->first - Start));
    if (Table.Size)
      Tables.push_back(std::move(Table));
  }
  return Tables;
}

const JumpTable *CodeReferences::findTableAround(LinkAddress Place) const {
  return findCovering(JumpTables, Place);
}

const JumpTable *CodeReferences::findTable(LinkAddress Place) const {
  const JumpTable *Table = findTableAround(Place);
  return Table && Table->Start == Place ? Table : nullptr;
}

bool CodeReferences::isOnlyTableEntry(const Binary &Program,
                                      const Relocation &Pointer) const {
  const JumpTable *Table = findTableAround(Pointer.Place);
  if (!Table)
    return false;
  CodeLocation Target = Program.place(Pointer.target());
  return Target.Offset || !Target.isKnown() ||
         Program.function(Target.Function).isFragment() ||
         !raw(Table->Targets[(Pointer.Place - Table->Start) / Pointer.Size]);
}

} // namespace zbrs
