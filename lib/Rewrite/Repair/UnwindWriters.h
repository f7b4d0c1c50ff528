//===- UnwindWriters.h - Encodes unwind rules and exception tables --------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_UNWINDWRITERS_H
#define ZBRS_LIB_REWRITE_REPAIR_UNWINDWRITERS_H

#include "TableBuffer.h"

#include "zbrs/Elf/SFrame.h"

namespace zbrs {

/// Returns the instructions of an FDE of \p Common that give \p Rows, the first
/// of which lies at its start.
ByteBuffer encodeRows(const Cie &Common, std::span<const FrameRow> Rows);

/// Adds \p Frame to a section in which its CIE lies at \p CieOffset.
void writeFde(TableBuffer &Section, const Fde &Frame, size_t CieOffset,
              bool IsDebugFrame);

/// Adds \p Table as that of the code from \p Start. It has an LPStart only if a
/// landing pad cannot be given as an offset from there.
void writeExceptionTable(TableBuffer &Section, const ExceptionTable &Table,
                         LinkAddress Start);

/// Returns the section as it is at \p Address, which does not affect its size.
ByteBuffer writeSFrame(const SFrameTable &Table, LinkAddress Address);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_UNWINDWRITERS_H
