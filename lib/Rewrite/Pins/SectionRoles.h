//===- SectionRoles.h - What a section does with addresses of code --------===//
//
// A table can hold an offset into a function beside the function's address, as
// stack maps and exception fix-ups do, and no relocation shows that. So a code
// address may change only in a section whose format is known.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_PINS_SECTIONROLES_H
#define ZBRS_LIB_REWRITE_PINS_SECTIONROLES_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

enum class SectionRole : uint8_t {
  Unknown,    ///< The functions that it refers to are pinned.
  Pointers,   ///< Ordinary data, with function pointers and jump tables.
  PatchSites, ///< Addresses at which a tracer writes over the code.
  Unwinding,  ///< Unwind tables, which Repair/ regenerates.
  /// Metadata that only tools read. Its entries are either updated, or still
  /// describe the old copy of the code, which stays in the file.
  Description,
};

/// Lists SystemTap's probes, which are patch sites. The note is not loaded.
constexpr StringRef ProbeSectionName = ".note.stapsdt";

SectionRole roleOf(const ElfFile &File, const Section &Home);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_PINS_SECTIONROLES_H
