//===- ProgramHeaders.h - Puts the program headers back in front ----------===//
//
// llvm-bolt writes the program headers in its new segment. From such a file,
// GNU strip, objcopy and eu-strip make one that crashes, and report success.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_PROGRAMHEADERS_H
#define ZBRS_LIB_REWRITE_REPAIR_PROGRAMHEADERS_H

#include "ElfImage.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// The section that keeps the old ELF header when the new header lies below it,
/// as code may still read the old one through __ehdr_start.
constexpr StringRef OldHeadersSectionName = ".zbrs.org.headers";

/// The new contents of a loaded section, and the address allocated for them.
struct PlacedSection {
  StringRef Name;
  LinkAddress Address;
  ByteBuffer Contents;
};

/// Returns \p Output with its program headers directly after the ELF header,
/// and without needless padding. Adds PT_GNU_EH_FRAME, which unwinding through
/// moved code needs, and PT_GNU_STACK if they are missing. \p Tables replace
/// the sections of the same names, and \p Superseded is left out if that saves
/// a page.
Expected<ElfImage> restoreProgramHeaders(const ElfFile &Input,
                                         const ElfFile &Output,
                                         std::span<const PlacedSection> Tables,
                                         FrameTableRange Superseded);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_PROGRAMHEADERS_H
