//===- TableRoom.h - Addresses for the new unwind tables ------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_TABLEROOM_H
#define ZBRS_LIB_REWRITE_REPAIR_TABLEROOM_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

/// Allocates addresses: first from the space of llvm-bolt's own unwind tables,
/// which are discarded, and then past the end of the last segment.
class TableRoom {
public:
  TableRoom(const ElfFile &Input, const ElfFile &Output);

  LinkAddress allocate(uint64_t Size);

private:
  /// The free ranges, sorted. The last range is unbounded.
  std::vector<std::pair<uint64_t, uint64_t>> Holes;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_TABLEROOM_H
