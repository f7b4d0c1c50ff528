//===- Carry.h - Moves a profile to another build -------------------------===//
//
// Functions are found by name and blocks by hash. In a function that has
// changed, the counts of the blocks and edges that were found again are
// completed to a consistent flow, and its direct calls follow from that.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_STALE_CARRY_H
#define ZBRS_STALE_CARRY_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"

namespace zbrs {

struct CarriedProfile {
  FlowProfile Flow;
  /// The old profile's counts, by what became of them.
  double Exact = 0; ///< The function, or both ends of the edge, look the same.
  double Inferred = 0; ///< The code has changed there.
  double Lost = 0;     ///< The function is gone, or cannot be recognised.
  /// Each function that has a hash is as it was, so the old profile can serve.
  bool IsUnchanged = true;
};

/// \p Old must have BOLT's xxh3 hashes, and number its blocks by address. A
/// function that is not \p IsReferenced gets counts only if pointers led to it.
Expected<CarriedProfile> carryProfile(const YamlProfile &Old, GraphSet &Graphs,
                                      const llvm::BitVector &IsReferenced);

} // namespace zbrs

#endif // ZBRS_STALE_CARRY_H
