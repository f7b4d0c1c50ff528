//===- HeaderRoom.h - Room for more program headers -----------------------===//
//
// GNU strip and eu-strip keep the program headers only if they directly follow
// the ELF header, where the next sections leave no room for more. Most of those
// sections are found through a program header or .dynamic, and so can move.
// Notes only shift up, since a core dump has the build id only if that lies in
// the first page.
//
// A static program has too few movable sections. But its address is fixed, so
// its first segment can start a page earlier instead.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_HEADERROOM_H
#define ZBRS_LIB_REWRITE_REPAIR_HEADERROOM_H

#include "zbrs/Elf/ElfFile.h"

#include <map>

namespace zbrs {

constexpr uint64_t MinPageSize = 0x1000;

struct HeaderRoom {
  /// How much lower the first segment starts.
  uint64_t Growth = 0;
  /// The new address of each note that moves, by section index.
  std::map<size_t, uint64_t> Notes;
  /// The sections that go to the end of the last segment.
  std::vector<size_t> Evicted;
  /// The address at which the program headers and the moved notes end.
  uint64_t End = 0;
};

/// Plans room for \p Count headers in \p File: \p Input, or llvm-bolt's output.
Expected<HeaderRoom> planHeaderRoom(const ElfFile &Input, const ElfFile &File,
                                    size_t Count);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_HEADERROOM_H
