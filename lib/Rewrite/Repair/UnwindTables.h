//===- UnwindTables.h - Writes the unwind tables anew, from the map -------===//
//
// llvm-bolt drops an exception table that lists no call, covers only calls,
// writes an LPStart that several personality routines misread, can lose the
// state of return-address signing, and leaves .debug_frame and .sframe as they
// were. So its tables are not used. Each new instruction gets the rules, the
// landing pad and the action of the old one that it stands for.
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
  ByteBuffer DebugFrame; ///< Empty if the output has none.
};

/// \p Output is as llvm-bolt wrote it.
Expected<UnwindTables> writeUnwindTables(const ElfFile &Input,
                                         const ElfFile &Output,
                                         const CodeMap &Map);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_UNWINDTABLES_H
