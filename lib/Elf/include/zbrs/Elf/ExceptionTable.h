//===- ExceptionTable.h - The LSDA of a function --------------------------===//
//
// The personality routine looks up the throwing instruction in this table. An
// entry with a landing pad runs a handler, and one without lets the exception
// pass, as does a function with no table. But where a table has no entry, C++
// calls std::terminate; that is how GCC compiles noexcept.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_ELF_EXCEPTIONTABLE_H
#define ZBRS_ELF_EXCEPTIONTABLE_H

#include "zbrs/Elf/Unwind.h"

namespace zbrs {

/// A range of code, which need not hold a call.
struct CallSite {
  LinkAddress Start;
  uint64_t Size;
  LinkAddress LandingPad; ///< Zero to let the exception pass.
  uint64_t Action;        ///< One more than its offset in Actions, or zero.
};

struct ExceptionTable {
  /// That of LPStart, from which landing pads count if it is not omitted.
  uint8_t BaseEncoding;
  uint8_t TypeEncoding;
  uint8_t CallSiteEncoding;
  std::vector<CallSite> Sites; ///< Sorted.

  // The format gives these no size, so each ends with what Sites lead to.
  Bytes Actions;
  std::vector<LinkAddress> Types; ///< From the one numbered 1.
  Bytes Specifications;           ///< Lists of the types that may be thrown.

  /// Returns nothing if the table of \p Frame is damaged, or if the loader
  /// would have to relocate it.
  static std::optional<ExceptionTable> read(const ElfFile &File,
                                            const Fde &Frame);
};

/// Returns the landing pads that \p Lsda lists for the function at \p Start.
std::vector<LinkAddress> readLandingPads(const ElfFile &File, LinkAddress Lsda,
                                         LinkAddress Start);

/// Returns the size of a pointer in \p Encoding, or zero if that varies.
unsigned sizeOfEncoding(uint8_t Encoding);

} // namespace zbrs

#endif // ZBRS_ELF_EXCEPTIONTABLE_H
