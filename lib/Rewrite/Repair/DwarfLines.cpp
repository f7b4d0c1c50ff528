//===- DwarfLines.cpp - Masks line tables ---------------------------------===//
//
// llvm-bolt gives each instruction only the last row at or before its address
// (BinaryEmitter::emitLineInfo). So the masked table uses line numbers to
// identify the addresses of the original table: 2N+1 for the instruction at the
// Nth address, and 2N+2 for the instructions up to the next. The output's table
// then shows where each address has gone, and unmasking restores all the
// original rows there, with the original list of files.
//
//===----------------------------------------------------------------------===//

#include "Dwarf.h"
#include "LineProgram.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm::dwarf;

namespace zbrs {
namespace {

using LineTable = llvm::DWARFDebugLine::LineTable;

struct RowGroup {
  uint64_t TableOffset;
  std::span<const LineRow> Rows;
};

/// Appends to \p Section a replacement for \p Table, which lay at \p Offset.
using TableWriter = llvm::function_ref<Error(
    ByteBuffer &Section, uint64_t Offset, const LineTable &Table)>;

} // namespace

static std::optional<llvm::DWARFAttribute> findStmtList(llvm::DWARFUnit &Unit) {
  for (const llvm::DWARFAttribute &Each : Unit.getUnitDIE().attributes())
    if (Each.Attr == DW_AT_stmt_list && Each.ByteSize == sizeof(uint32_t))
      return Each;
  return std::nullopt;
}

static std::map<uint64_t, const LineTable *> readTables(Dwarf &Info) {
  std::map<uint64_t, const LineTable *> Tables;
  for (const auto &Unit : Info.context().normal_units())
    if (auto Offset = findStmtList(*Unit))
      if (const LineTable *Table = Info.context().getLineTableForUnit(&*Unit))
        Tables[Offset->Value.getRawUValue()] = Table;
  return Tables;
}

/// Calls \p Visit on each group of rows that share an address. The row that
/// ends a sequence forms a group of its own.
static void
forEachGroup(const LineTable &Table,
             llvm::function_ref<void(std::span<const LineRow>)> Visit) {
  for (const llvm::DWARFDebugLine::Sequence &Run : Table.Sequences) {
    // Linkers give discarded code a tombstone address of zero or near -1.
    if (!Run.LowPC || int64_t(Run.LowPC) < 0)
      continue;
    std::span Rest(&Table.Rows[Run.FirstRowIndex],
                   Run.LastRowIndex - Run.FirstRowIndex - 1);
    while (!Rest.empty() && Rest.front().Address.Address < Run.HighPC) {
      auto SharesAddress = [&](const LineRow &Row) {
        return Row.Address.Address == Rest.front().Address.Address;
      };
      size_t Size = llvm::find_if_not(Rest, SharesAddress) - Rest.begin();
      Visit(Rest.first(Size));
      Rest = Rest.subspan(Size);
    }
    Visit({&Table.Rows[Run.LastRowIndex - 1], 1});
  }
}

static void pointMacrosAt(Dwarf &Info, llvm::DWARFUnit &Unit, uint64_t Table) {
  auto Offset =
      toSectionOffset(Unit.getUnitDIE().find({DW_AT_macros, DW_AT_GNU_macros}));
  if (!Offset)
    return;
  constexpr uint8_t HasLineOffset = 2;
  ByteCursor Header(Info.section(".debug_macro"));
  Header.skip(*Offset + sizeof(uint16_t));
  if (Header.read<uint8_t>() & HasLineOffset)
    if (Bytes Field = Header.take(sizeof(uint32_t)); !Field.empty())
      Info.patchOffset(Field.data(), Table);
}

static Expected<ByteBuffer> rewriteTables(Dwarf &Info, TableWriter Write) {
  ByteBuffer Section;
  llvm::DenseMap<uint64_t, uint64_t> NewOffsets;
  for (auto [Offset, Table] : readTables(Info)) {
    NewOffsets[Offset] = Section.size();
    if (Error Err = Write(Section, Offset, *Table))
      return Err;
  }
  for (const auto &Unit : Info.context().normal_units()) {
    auto Field = findStmtList(*Unit);
    if (!Field)
      continue;
    auto Moved = NewOffsets.find(Field->Value.getRawUValue());
    if (Moved == NewOffsets.end())
      return fail(".debug_line is malformed");
    Info.patchOffset(placeIn(*Unit, Field->Offset), Moved->second);
    pointMacrosAt(Info, *Unit, Moved->second);
  }
  return Section;
}

/// Returns a DWARF 4 line table header, and describes it in \p Encoding. Its
/// only file is named after \p Offset, so that unmasking can find the original
/// table.
static std::string makeMaskHeader(uint64_t Offset,
                                  llvm::DWARFDebugLine::Prologue &Encoding) {
  Encoding.MinInstLength = Encoding.DefaultIsStmt = 1;
  Encoding.LineBase = -5;
  Encoding.LineRange = 14;
  Encoding.OpcodeBase = 13;
  // The instruction length, operations per instruction, and default is_stmt.
  std::string Fields{1, 1, 1};
  Fields += {char(Encoding.LineBase), char(Encoding.LineRange),
             char(Encoding.OpcodeBase)};
  // How many operands each standard opcode has, and no directories.
  Fields += {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0};
  // The name, its directory, time and size, and the end of the files.
  Fields += llvm::utostr(Offset) + std::string(5, '\0');
  return std::string{4, 0, char(Fields.size()), 0, 0, 0} + Fields;
}

Expected<ByteBuffer> maskLineTables(Dwarf &Info) {
  uint32_t Number = 0;
  return rewriteTables(
      Info, [&](ByteBuffer &Section, uint64_t Offset, const LineTable &Table) {
        std::vector<LineRow> Rows;
        forEachGroup(Table, [&](std::span<const LineRow> Group) {
          LineRow Row(/*DefaultIsStmt=*/true);
          Row.Address = Group.front().Address;
          Row.EndSequence = Group.front().EndSequence;
          if (!Rows.empty() && !Rows.back().EndSequence &&
              Rows.back().Address.Address == Row.Address.Address)
            Rows.pop_back(); // The previous group covers only one byte.
          Row.Line = ++Number;
          Rows.push_back(Row);
          ++Row.Address.Address;
          Row.Line = ++Number;
          if (!Row.EndSequence)
            Rows.push_back(Row);
        });
        llvm::DWARFDebugLine::Prologue Encoding;
        std::string Header = makeMaskHeader(Offset, Encoding);
        appendLineTable(Section, Header, Encoding, Rows);
        return Error::success();
      });
}

static std::vector<LineRow> expandRows(const LineTable &Masked,
                                       uint64_t TableOffset,
                                       std::span<const RowGroup> Groups) {
  std::vector<LineRow> Rows;
  const RowGroup *Last = nullptr;
  for (const LineRow &Mask : Masked.Rows) {
    auto Add = [&](LineRow Row) {
      Row.Address = Mask.Address;
      Row.EndSequence = Mask.EndSequence;
      Rows.push_back(Row);
    };
    uint32_t Index = (Mask.Line - 1) / 2;
    const RowGroup *Group = Index < Groups.size() ? &Groups[Index] : nullptr;
    if (Mask.EndSequence || !Group || Group->TableOffset != TableOffset) {
      // Code inlined from another unit has no file in this table.
      LineRow NoLine;
      NoLine.Line = 0;
      Add(NoLine);
      Group = nullptr;
    } else if (Mask.Line % 2) {
      std::ranges::for_each(Group->Rows, Add);
    } else if (Group != Last) {
      // An even line marks the middle of a statement, which gets no breakpoint.
      LineRow Rest = Group->Rows.back();
      Rest.IsStmt = Rest.PrologueEnd = Rest.EpilogueBegin = false;
      Add(Rest);
    }
    Last = Group;
  }
  return Rows;
}

Expected<ByteBuffer> unmaskLineTables(Dwarf &Info, Dwarf &Original) {
  std::map<uint64_t, const LineTable *> Tables = readTables(Original);
  std::vector<RowGroup> Groups;
  for (auto [Offset, Table] : Tables)
    forEachGroup(*Table, [&, At = Offset](std::span<const LineRow> Rows) {
      Groups.push_back({At, Rows});
    });
  StringRef Headers = asText(Original.section(".debug_line"));
  return rewriteTables(
      Info,
      [&](ByteBuffer &Section, uint64_t, const LineTable &Masked) -> Error {
        uint64_t Offset;
        if (Masked.Prologue.FileNames.empty() ||
            toStringRef(Masked.Prologue.FileNames.front().Name)
                .getAsInteger(10, Offset) ||
            !Tables.contains(Offset))
          return fail("llvm-bolt has lost the files of a line table");
        const auto &Prologue = Tables[Offset]->Prologue;
        appendLineTable(Section,
                        Headers.substr(Offset, Prologue.getLength())
                            .substr(sizeof(uint32_t)),
                        Prologue, expandRows(Masked, Offset, Groups));
        return Error::success();
      });
}

} // namespace zbrs
