//===- TableRoom.h - Addresses for the new unwind tables ------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_TABLEROOM_H
#define ZBRS_LIB_REWRITE_REPAIR_TABLEROOM_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

/// Hands out the room that llvm-bolt's own tables take, and then addresses past
/// the end of its last segment.
class TableRoom {
public:
  TableRoom(const ElfFile &Input, const ElfFile &Output);

  LinkAddress allocate(uint64_t Size);

private:
  /// The start and the end of each, in order. The last has no end.
  std::vector<std::pair<uint64_t, uint64_t>> Holes;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_TABLEROOM_H
