//===- ProfileFit.h - How a profile falls on the functions ----------------===//

#ifndef ZBRS_LIB_OPTIMIZE_PROFILEFIT_H
#define ZBRS_LIB_OPTIMIZE_PROFILEFIT_H

#include "TrainedProfile.h"

#include "zbrs/Binary/Binary.h"

#include <map>

namespace zbrs {

struct FunctionWeights {
  /// The counts of each function that the profile names, but for PLT slots.
  std::map<FunctionId, uint64_t> Counts;
  uint64_t Total = 0;
  size_t UnknownNames = 0;
};

Expected<FunctionWeights> weighFunctions(const Binary &Program,
                                         const TrainedProfile &Profile);

/// llvm-bolt succeeds with any profile, and only its log tells how that fitted.
Error checkFit(const Job &Ctx, const TrainedProfile &Profile,
               const FunctionWeights &Weights, const BoltLog &Log);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_PROFILEFIT_H
