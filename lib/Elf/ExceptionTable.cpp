//===- ExceptionTable.cpp - The LSDA of a function ------------------------===//

#include "zbrs/Elf/ExceptionTable.h"

#include "UnwindCursor.h"

#include "llvm/ADT/DenseSet.h"

using namespace llvm::dwarf;

namespace zbrs {

unsigned sizeOfEncoding(uint8_t Encoding) {
  switch (Encoding & 0x07) {
  case DW_EH_PE_udata2:
    return 2;
  case DW_EH_PE_udata4:
    return 4;
  case DW_EH_PE_absptr:
  case DW_EH_PE_udata8:
    return 8;
  default:
    return 0;
  }
}

/// Leaves \p Fields at the action table. Returns the end of the type table.
static LinkAddress readCallSites(UnwindCursor &Fields, LinkAddress Start,
                                 ExceptionTable &Table) {
  Table.BaseEncoding = Fields.read<uint8_t>();
  LinkAddress Base = Table.BaseEncoding == DW_EH_PE_omit
                         ? Start
                         : Fields.readPointer(Table.BaseEncoding);
  Table.TypeEncoding = Fields.read<uint8_t>();
  uint64_t ToTypes =
      Table.TypeEncoding == DW_EH_PE_omit ? 0 : Fields.readULEB();
  LinkAddress TypesEnd = Fields.address() + ToTypes;
  uint8_t Encoding = Table.CallSiteEncoding = Fields.read<uint8_t>();
  for (UnwindCursor Rows = Fields.takeCursor(Fields.readULEB());
       !Rows.empty();) {
    CallSite Site{Start + Rows.readNumber(Encoding), Rows.readNumber(Encoding)};
    if (uint64_t Pad = Rows.readNumber(Encoding))
      Site.LandingPad = Base + Pad;
    Site.Action = Rows.readULEB();
    Table.Sites.push_back(Site);
  }
  return TypesEnd;
}

std::vector<LinkAddress> readLandingPads(const ElfFile &File, LinkAddress Lsda,
                                         LinkAddress Start) {
  UnwindCursor Fields(File.bytesFrom(Lsda), Lsda);
  ExceptionTable Table;
  readCallSites(Fields, Start, Table);
  std::vector<LinkAddress> Pads;
  for (const CallSite &Site : Table.Sites)
    if (raw(Site.LandingPad))
      Pads.push_back(Site.LandingPad);
  return Pads;
}

/// With Clang's basic block sections, the call sites of one section seem to go
/// on into the headers of the next, where no personality routine looks.
static void dropSitesOutside(const Fde &Frame, std::vector<CallSite> &Sites) {
  uint64_t End = 0;
  auto IsOutside = [&](const CallSite &Site) {
    uint64_t Offset = Site.Start - Frame.Start;
    return Offset < std::exchange(End, Offset + Site.Size) ||
           Offset > Frame.Size;
  };
  Sites.erase(std::ranges::find_if(Sites, IsOutside), Sites.end());
}

/// Follows each chain of actions, to trim the two tables to what is used.
/// Returns the highest number of a type, or nothing if a chain is damaged.
static std::optional<uint64_t> trimToUsed(ExceptionTable &Table) {
  uint64_t TypeCount = 0;
  size_t ActionsSize = 0, SpecificationsSize = 0;
  llvm::DenseSet<uint64_t> Seen;
  for (const CallSite &Site : Table.Sites)
    for (uint64_t Next = Site.Action; Next;) {
      if (Next > Table.Actions.size())
        return std::nullopt;
      if (!Seen.insert(Next).second)
        break;
      ByteCursor Action(Table.Actions.subspan(Next - 1));
      int64_t Filter = Action.readSLEB();
      uint64_t Link = Table.Actions.size() - Action.rest().size() + 1;
      int64_t Distance = Action.readSLEB();
      Next = Distance ? Link + Distance : 0;
      ActionsSize =
          std::max(ActionsSize, Table.Actions.size() - Action.rest().size());
      ByteCursor List(Table.Specifications);
      if (Filter >= 0) {
        TypeCount = std::max<uint64_t>(TypeCount, Filter);
      } else {
        List.skip(~Filter);
        while (uint64_t Type = List.readULEB())
          TypeCount = std::max(TypeCount, Type);
        SpecificationsSize =
            std::max(SpecificationsSize,
                     Table.Specifications.size() - List.rest().size());
      }
      if (Action.failed() || List.failed())
        return std::nullopt;
    }
  Table.Actions = Table.Actions.first(ActionsSize);
  Table.Specifications = Table.Specifications.first(SpecificationsSize);
  return TypeCount;
}

std::optional<ExceptionTable> ExceptionTable::read(const ElfFile &File,
                                                   const Fde &Frame) {
  Bytes Whole = File.bytesFrom(Frame.Lsda);
  UnwindCursor Fields(Whole, Frame.Lsda);
  ExceptionTable Table;
  uint64_t TypesEnd = readCallSites(Fields, Frame.Start, Table) - Frame.Lsda;
  if (Fields.failed() || TypesEnd > Whole.size())
    return std::nullopt;
  dropSitesOutside(Frame, Table.Sites);
  Table.Actions = Fields.rest();
  if (Table.TypeEncoding != DW_EH_PE_omit)
    Table.Specifications = Whole.subspan(TypesEnd);
  std::optional<uint64_t> TypeCount = trimToUsed(Table);
  if (!TypeCount)
    return std::nullopt;
  if (!*TypeCount)
    return Table;

  unsigned Size = sizeOfEncoding(Table.TypeEncoding);
  uint8_t Base = Table.TypeEncoding & 0x70;
  if (!Size || *TypeCount > TypesEnd / Size ||
      !(Base == DW_EH_PE_pcrel || (!Base && File.hasFixedAddress())))
    return std::nullopt;
  for (uint64_t Number = 1; Number <= *TypeCount; ++Number) {
    uint64_t Offset = TypesEnd - Number * Size;
    Table.Types.push_back(
        UnwindCursor(Whole.subspan(Offset), Frame.Lsda + Offset)
            .readPointer(Table.TypeEncoding));
  }
  return Table;
}

} // namespace zbrs
