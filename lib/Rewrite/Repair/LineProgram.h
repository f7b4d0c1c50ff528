//===- LineProgram.h - Encodes a DWARF line table -------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_LINEPROGRAM_H
#define ZBRS_LIB_REWRITE_REPAIR_LINEPROGRAM_H

#include "ElfImage.h"

#include "llvm/DebugInfo/DWARF/DWARFDebugLine.h"

namespace zbrs {

using LineRow = llvm::DWARFDebugLine::Row;

/// Appends a table to \p Section. \p Header is all that lies between the length
/// and the program, and \p Encoding says what it holds.
void appendLineTable(ByteBuffer &Section, StringRef Header,
                     const llvm::DWARFDebugLine::Prologue &Encoding,
                     std::span<const LineRow> Rows);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_LINEPROGRAM_H
