//===- Unwind.h - Function ranges and landing pads ------------------------===//
//
// Reads just what locates code: the header of each FDE in .eh_frame, and the
// call-site table of an LSDA. Entries that cannot be read are left out.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_ELF_UNWIND_H
#define ZBRS_ELF_UNWIND_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

struct FrameRange {
  LinkAddress Start;
  uint64_t Size;
  LinkAddress Lsda; ///< Zero if the function handles no exceptions.
};

/// Returns the ranges sorted by start.
std::vector<FrameRange> readFrameRanges(const ElfFile &File);

/// Returns the landing pads that \p Lsda lists for the function at \p Start.
std::vector<LinkAddress> readLandingPads(const ElfFile &File, LinkAddress Lsda,
                                         LinkAddress Start);

} // namespace zbrs

#endif // ZBRS_ELF_UNWIND_H
