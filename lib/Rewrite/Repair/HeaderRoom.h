//===- HeaderRoom.h - Room for more program headers -----------------------===//
//
// GNU strip and eu-strip keep the program headers only directly after the ELF
// header, where sections follow them with no gap. Most of those are found
// through a program header or .dynamic, and so can move. Notes only move up,
// since a core dump has the build id only if that lies in the first page.
//
// A static program has too few such sections, but a fixed address. Its first
// segment can therefore start a page earlier.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_HEADERROOM_H
#define ZBRS_LIB_REWRITE_REPAIR_HEADERROOM_H

#include "zbrs/Elf/ElfFile.h"

#include <map>

namespace zbrs {

struct HeaderRoom {
  /// How much lower the first segment starts.
  uint64_t Growth = 0;
  /// The new address of each note that moves, by section index.
  std::map<size_t, uint64_t> Notes;
  /// The sections that go to the end of the last segment.
  std::vector<size_t> Evicted;
  /// The address at which the headers and those notes end.
  uint64_t End = 0;
};

/// Plans for \p Count headers in \p File, which is \p Input or llvm-bolt's
/// copy.
Expected<HeaderRoom> planHeaderRoom(const ElfFile &Input, const ElfFile &File,
                                    size_t Count);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_HEADERROOM_H
