//===- LineProgram.cpp - Encodes a DWARF line table -----------------------===//
//
// See section 6.2 of the DWARF 5 standard. LLVM's own encoder cannot be used
// without an MC assembler.
//
//===----------------------------------------------------------------------===//

#include "LineProgram.h"

#include "llvm/Support/EndianStream.h"

using namespace llvm::dwarf;

namespace zbrs {

static void writeExtended(raw_ostream &OS, uint8_t Opcode, size_t Size) {
  OS << char(0) << char(Size + 1) << char(Opcode);
}

static void writeSetting(raw_ostream &OS, uint8_t Opcode, uint64_t Value) {
  llvm::encodeULEB128(Value, OS << char(Opcode));
}

/// Emits the opcodes that set the registers of \p Row, except address and line.
static void writeState(raw_ostream &OS, const LineRow &Last,
                       const LineRow &Row) {
  if (Row.File != Last.File)
    writeSetting(OS, DW_LNS_set_file, Row.File);
  if (Row.Column != Last.Column)
    writeSetting(OS, DW_LNS_set_column, Row.Column);
  if (Row.IsStmt != Last.IsStmt)
    OS << char(DW_LNS_negate_stmt);
  if (Row.PrologueEnd)
    OS << char(DW_LNS_set_prologue_end);
  if (Row.EpilogueBegin)
    OS << char(DW_LNS_set_epilogue_begin);
  if (Row.Discriminator) {
    writeExtended(OS, DW_LNE_set_discriminator,
                  llvm::getULEB128Size(Row.Discriminator));
    llvm::encodeULEB128(Row.Discriminator, OS);
  }
}

static void writeRow(raw_ostream &OS,
                     const llvm::DWARFDebugLine::Prologue &Encoding,
                     int64_t Lines, uint64_t Steps) {
  if (uint64_t(Lines - Encoding.LineBase) >= Encoding.LineRange)
    llvm::encodeSLEB128(std::exchange(Lines, 0),
                        OS << char(DW_LNS_advance_line));
  uint64_t Special = Encoding.OpcodeBase + (Lines - Encoding.LineBase);
  if (Special + Steps * Encoding.LineRange > UINT8_MAX)
    writeSetting(OS, DW_LNS_advance_pc, std::exchange(Steps, 0));
  OS << char(Special + Steps * Encoding.LineRange);
}

void appendLineTable(ByteBuffer &Section, StringRef Header,
                     const llvm::DWARFDebugLine::Prologue &Encoding,
                     std::span<const LineRow> Rows) {
  size_t Start = Section.size();
  llvm::raw_svector_ostream OS(Section);
  OS.write_zeros(sizeof(uint32_t)) << Header;
  LineRow Last(Encoding.DefaultIsStmt);
  bool IsInSequence = false;
  for (const LineRow &Row : Rows) {
    uint64_t Address = Row.Address.Address;
    if (!std::exchange(IsInSequence, true)) {
      writeExtended(OS, DW_LNE_set_address, sizeof(Address));
      llvm::support::endian::write(OS, Address, llvm::endianness::little);
      Last.Address = Row.Address;
    }
    uint64_t Steps = (Address - Last.Address.Address) /
                     std::max<uint8_t>(Encoding.MinInstLength, 1);
    if (Row.EndSequence) {
      writeSetting(OS, DW_LNS_advance_pc, Steps);
      writeExtended(OS, DW_LNE_end_sequence, 0);
      Last.reset(Encoding.DefaultIsStmt);
      IsInSequence = false;
    } else {
      writeState(OS, Last, Row);
      writeRow(OS, Encoding, int64_t(Row.Line) - Last.Line, Steps);
      Last = Row;
    }
  }
  llvm::support::endian::write32le(&Section[Start],
                                   Section.size() - Start - sizeof(uint32_t));
}

} // namespace zbrs
