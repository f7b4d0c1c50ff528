//===- SectionRoles.h - What a section does with addresses of code --------===//
//
// A table can hold an offset into a function beside its address, as stack maps
// and exception fix-ups do, and no relocation shows that. So an address of code
// may change only in a section whose format is known.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_PINS_SECTIONROLES_H
#define ZBRS_LIB_REWRITE_PINS_SECTIONROLES_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

enum class SectionRole : uint8_t {
  Unknown,    ///< It pins what it refers to.
  Pointers,   ///< Ordinary data, with function pointers and jump tables.
  PatchSites, ///< Addresses at which a tracer writes over the code.
  Unwinding,  ///< Written anew from the map.
  /// Only tools read it. Either it is kept right, or a stale entry describes
  /// the old code, which is still there.
  Description,
};

/// SystemTap's probes: not loaded, but patch sites all the same.
constexpr StringRef ProbeSectionName = ".note.stapsdt";

SectionRole roleOf(const ElfFile &File, const Section &Home);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_PINS_SECTIONROLES_H
