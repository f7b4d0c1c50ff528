//===- CodeSymbols.h - Markers, and the extent of an object file ----------===//

#ifndef ZBRS_LIB_REWRITE_PINS_CODESYMBOLS_H
#define ZBRS_LIB_REWRITE_PINS_CODESYMBOLS_H

#include "zbrs/Binary/Binary.h"

#include <set>

namespace zbrs {

class CodeSymbols {
public:
  explicit CodeSymbols(const Binary &Program);

  /// Whether a non-function symbol in code, such as etext, lies at \p Address.
  bool isMarker(LinkAddress Address) const { return Markers.contains(Address); }
  /// Whether a function symbol of non-zero size starts at \p Address.
  bool startsFunction(LinkAddress Address) const {
    return std::ranges::binary_search(FunctionStarts, Address);
  }
  /// The symbols at the end of a data section, where code may start.
  const std::vector<LinkAddress> &dataEnds() const { return DataEnds; }

  /// Returns bounds that enclose all code of the object file that holds
  /// \p Address. Only the assembler can compute an offset between code labels
  /// without leaving a relocation, so no such offset reaches beyond these
  /// bounds.
  std::pair<LinkAddress, LinkAddress> objectAround(LinkAddress Address) const;

private:
  const ElfFile &File;
  std::set<LinkAddress> Markers;
  std::vector<LinkAddress> FunctionStarts;
  std::vector<LinkAddress> DataEnds;
  /// The address and source file of each local symbol, sorted. ELF does not
  /// record the source file of a global.
  std::vector<std::pair<LinkAddress, uint32_t>> Locals;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_PINS_CODESYMBOLS_H
