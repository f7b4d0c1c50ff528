//===- CodeLayout.h - Orders blocks and functions by a profile ------------===//

#ifndef ZBRS_LIB_FORMATS_PROPELLER_CODELAYOUT_H
#define ZBRS_LIB_FORMATS_PROPELLER_CODELAYOUT_H

#include "AddressMap.h"

#include "zbrs/Flow/FlowProfile.h"

namespace zbrs::propeller {

struct FunctionLayout {
  LinkAddress Entry;
  /// The ids of the blocks that stay with the entry, in their new order. If
  /// there are none, the function keeps its layout.
  std::vector<uint32_t> Cluster;
  double Weight = 0; ///< The bytes of it that ran.
  bool HasColdPart = false;
  bool HasHotLandingPad = false;
};

/// Returns the functions that ran, in their new order. These are the algorithms
/// that zbrs-optimize has llvm-bolt use, on the same completed profile.
std::vector<FunctionLayout> layOut(const AddressMap &Map,
                                   const FlowProfile &Measured);

} // namespace zbrs::propeller

#endif // ZBRS_LIB_FORMATS_PROPELLER_CODELAYOUT_H
