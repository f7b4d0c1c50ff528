//===- UnwindTables.h - Writes the unwind tables anew, from the map -------===//
//
// llvm-bolt drops an exception table that lists no call, covers only calls,
// writes an LPStart that several personality routines misread, can lose the
// state of return-address signing, and does not update .debug_frame or .sframe.
// So its tables are not used. Each new instruction gets the unwind rules, the
// landing pad and the action of the corresponding old instruction.
//
// Only a function whose map is incomplete keeps llvm-bolt's entries.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_UNWINDTABLES_H
#define ZBRS_LIB_REWRITE_REPAIR_UNWINDTABLES_H

#include "ProgramHeaders.h"

#include "Equivalence/CodeMap.h"

namespace zbrs {

struct UnwindTables {
  /// .gcc_except_table, .eh_frame, .eh_frame_hdr and .sframe, as far as needed.
  std::vector<PlacedSection> Loaded;
  ByteBuffer DebugFrame; ///< Empty if the output has no .debug_frame.
};

/// Builds the tables for the moved code in llvm-bolt's unrepaired \p Output.
Expected<UnwindTables> writeUnwindTables(const ElfFile &Input,
                                         const ElfFile &Output,
                                         const CodeMap &Map);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_UNWINDTABLES_H
