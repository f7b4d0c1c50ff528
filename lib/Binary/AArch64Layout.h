//===- AArch64Layout.h - What AArch64 code holds besides functions --------===//
//
// Assemblers put constants between instructions, and mark where data starts
// with a symbol "$d" and where code resumes with "$x". A slot of the PLT has no
// fixed size, since branch protection adds instructions to it. See BOLT's
// BinaryContext::getMarkerType and
// RewriteInstance::disassemblePLTSectionAArch64.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_BINARY_AARCH64LAYOUT_H
#define ZBRS_LIB_BINARY_AARCH64LAYOUT_H

#include "zbrs/Binary/Binary.h"

namespace zbrs {

/// Removes the mapping symbols from \p Symbols, which are sorted by address,
/// and returns the islands that they mark, sorted too.
std::vector<ConstantIsland> takeConstantIslands(std::vector<Symbol> &Symbols);

struct PltStub {
  LinkAddress Address;
  uint32_t Size;
  LinkAddress GotSlot; ///< Holds the address that the stub jumps to.
};

std::vector<PltStub> findAArch64PltStubs(const Section &Plt);

} // namespace zbrs

#endif // ZBRS_LIB_BINARY_AARCH64LAYOUT_H
