//===- Layout.h - Where the execution lies in a file ----------------------===//

#ifndef ZBRS_LIB_REPORT_LAYOUT_H
#define ZBRS_LIB_REPORT_LAYOUT_H

#include "zbrs/Flow/BlockCounts.h"
#include "zbrs/Report/BinaryReport.h"

namespace zbrs {

/// A block that ran.
struct CodeRange {
  CodeLocation Origin; ///< In the profile's binary.
  LinkAddress Start;
  uint32_t Size;
  double Weight; ///< The instructions that ran in it, or its IP samples.
};

/// In order of address.
std::vector<CodeRange> listRanges(const FlowProfile &Profile,
                                  const BlockCounts &Counts);

/// \p Ranges must be in order of address.
Footprint measureFootprint(std::span<const CodeRange> Ranges);
Footprint measurePacked(std::vector<CodeRange> Ranges);

/// Chooses a size of cells unless \p CellSize is one. \p Names is the profile's
/// binary, and \p File the one in which \p Ranges lie.
std::vector<SectionHeat> measureHeat(std::span<const CodeRange> Ranges,
                                     const ElfFile &File, const Binary &Names,
                                     uint64_t CellSize = 0);

} // namespace zbrs

#endif // ZBRS_LIB_REPORT_LAYOUT_H
