//===- LineProgram.h - Encodes a DWARF line table -------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_LINEPROGRAM_H
#define ZBRS_LIB_REWRITE_REPAIR_LINEPROGRAM_H

#include "ElfImage.h"

#include "llvm/DebugInfo/DWARF/DWARFDebugLine.h"

namespace zbrs {

using LineRow = llvm::DWARFDebugLine::Row;

/// Appends a line table to \p Section. \p Header holds the bytes between the
/// unit length and the line program, and \p Encoding is their parsed form.
void appendLineTable(ByteBuffer &Section, StringRef Header,
                     const llvm::DWARFDebugLine::Prologue &Encoding,
                     std::span<const LineRow> Rows);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_LINEPROGRAM_H
