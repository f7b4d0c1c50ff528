//===- UnwindWriters.h - Encodes unwind rules and exception tables --------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_UNWINDWRITERS_H
#define ZBRS_LIB_REWRITE_REPAIR_UNWINDWRITERS_H

#include "TableBuffer.h"

#include "zbrs/Elf/SFrame.h"

namespace zbrs {

/// Encodes \p Rows as the CFI instructions of an FDE whose CIE is \p Common.
/// The first row must lie at the FDE's start.
ByteBuffer encodeRows(const Cie &Common, std::span<const FrameRow> Rows);

/// Adds \p Frame to a section in which its CIE lies at \p CieOffset.
void writeFde(TableBuffer &Section, const Fde &Frame, size_t CieOffset,
              bool IsDebugFrame);

/// Adds \p Table as the LSDA of the code at \p Start. An LPStart is written
/// only if some landing pad lies at or before \p Start.
void writeExceptionTable(TableBuffer &Section, const ExceptionTable &Table,
                         LinkAddress Start);

/// Encodes \p Table as a section at \p Address, which does not affect the size.
ByteBuffer writeSFrame(const SFrameTable &Table, LinkAddress Address);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_UNWINDWRITERS_H
