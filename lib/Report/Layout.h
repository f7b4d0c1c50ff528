//===- Layout.h - Where the execution lies in a file ----------------------===//

#ifndef ZBRS_LIB_REPORT_LAYOUT_H
#define ZBRS_LIB_REPORT_LAYOUT_H

#include "zbrs/Flow/BlockCounts.h"
#include "zbrs/Report/BinaryReport.h"

namespace zbrs {

/// A block that ran.
struct ReportedRange {
  CodeLocation Origin; ///< In the profile's binary.
  LinkAddress Start;
  uint32_t Size;
  double Weight; ///< The instructions that ran in it, or its IP samples.
};

/// In order of address.
std::vector<ReportedRange> listRanges(const FlowProfile &Profile,
                                      const BlockCounts &Counts);

/// \p Ranges must be in order of address.
Footprint measureFootprint(std::span<const ReportedRange> Ranges);
Footprint measurePacked(std::vector<ReportedRange> Ranges);

/// Chooses a size of cells unless \p CellSize is one. \p Names is the profile's
/// binary, and \p File the one in which \p Ranges lie.
std::vector<SectionHeat> measureHeat(std::span<const ReportedRange> Ranges,
                                     const ElfFile &File, const Binary &Names,
                                     uint64_t CellSize = 0);

} // namespace zbrs

#endif // ZBRS_LIB_REPORT_LAYOUT_H
