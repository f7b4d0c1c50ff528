//===- CodeSymbols.h - Markers, and the extent of an object file ----------===//

#ifndef ZBRS_LIB_REWRITE_PINS_CODESYMBOLS_H
#define ZBRS_LIB_REWRITE_PINS_CODESYMBOLS_H

#include "zbrs/Binary/Binary.h"

#include <set>

namespace zbrs {

class CodeSymbols {
public:
  explicit CodeSymbols(const Binary &Program);

  /// Whether a symbol that names no function lies at \p Address.
  bool isMarker(LinkAddress Address) const { return Markers.contains(Address); }
  /// Whether a function's symbol gives code of some size at \p Address.
  bool startsFunction(LinkAddress Address) const {
    return std::ranges::binary_search(FunctionStarts, Address);
  }
  /// The symbols that mark the end of a section of data, where code may start.
  const std::vector<LinkAddress> &dataEnds() const { return DataEnds; }

  /// Returns bounds within which all code lies that was assembled together with
  /// \p Address. Only an assembler can measure a distance in code and leave no
  /// relocation, so none that starts there reaches further.
  std::pair<LinkAddress, LinkAddress> objectAround(LinkAddress Address) const;

private:
  const ElfFile &File;
  std::set<LinkAddress> Markers;
  std::vector<LinkAddress> FunctionStarts;
  std::vector<LinkAddress> DataEnds;
  /// The local symbols, which alone tell their source file, by address.
  std::vector<std::pair<LinkAddress, uint32_t>> Locals;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_PINS_CODESYMBOLS_H
