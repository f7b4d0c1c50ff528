//===- BlockMoves.h - Where llvm-bolt has put each block ------------------===//
//
// The address translation note says so. The profile of the original can then be
// laid over the output, with no second recording.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REPORT_BLOCKMOVES_H
#define ZBRS_LIB_REPORT_BLOCKMOVES_H

#include "BranchCounter.h"
#include "Layout.h"

#include <map>

namespace zbrs {

class BlockMoves {
public:
  /// \p Optimised is llvm-bolt's output for the binary of \p Profile.
  BlockMoves(const FlowProfile &Profile, const Binary &Optimised);

  /// Returns \p Ranges at their new addresses, and in order of those.
  std::vector<ReportedRange> move(std::span<const ReportedRange> Ranges) const;

  /// How often the conditional \p Branch would now be taken.
  uint64_t countTaken(FunctionId Id, const Transfer &Branch,
                      const BranchCounter::Tally &Sum) const;

private:
  struct Extent {
    LinkAddress Start;
    uint32_t Size;
  };

  const Extent *find(FunctionId Id, uint32_t Block) const;
  bool isNext(const Extent &Source, FunctionId Id, uint32_t Block) const;

  const FlowProfile *Profile;
  llvm::BitVector IsMoved; ///< By function.
  /// By the old place of each block that llvm-bolt has kept.
  std::map<CodeLocation, Extent> Extents;
};

} // namespace zbrs

#endif // ZBRS_LIB_REPORT_BLOCKMOVES_H
