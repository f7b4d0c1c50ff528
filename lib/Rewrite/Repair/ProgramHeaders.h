//===- ProgramHeaders.h - Puts the program headers back in front ----------===//
//
// llvm-bolt writes them in its new segment. GNU strip, objcopy and eu-strip
// then make a file that crashes, and report success.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_PROGRAMHEADERS_H
#define ZBRS_LIB_REWRITE_REPAIR_PROGRAMHEADERS_H

#include "ElfImage.h"

namespace zbrs {

/// Holds the old ELF header if the new one lies below it, as code may still
/// read it through __ehdr_start.
constexpr StringRef OldHeadersSectionName = ".zbrs.org.headers";

/// Contents for a loaded section, at an address that TableRoom has given.
struct PlacedSection {
  StringRef Name;
  LinkAddress Address;
  ByteBuffer Contents;
};

/// Also adds the headers that \p Output lacks: that of its .eh_frame_hdr,
/// without which nothing can unwind through moved code, and that of the stack.
/// The result has no padding that the loader does not need. \p Tables take the
/// place of the sections of their names.
Expected<ElfImage> restoreProgramHeaders(const ElfFile &Input,
                                         const ElfFile &Output,
                                         std::span<const PlacedSection> Tables);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_PROGRAMHEADERS_H
