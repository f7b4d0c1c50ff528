//===- Training.h - Gets the profile for llvm-bolt ------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_TRAINING_H
#define ZBRS_LIB_OPTIMIZE_TRAINING_H

#include "Job.h"

namespace zbrs {

struct TrainedProfile {
  std::string Path;
  /// It says where samples fell, and nothing of branches.
  bool IsPlain = false;
  /// It came as text, so no build id has tied it to the binary.
  bool IsUnchecked = false;
  /// It has branches, but too few to trust.
  bool IsWeak = false;
};

/// Records the workload, or else takes the profile that the user gave.
Expected<TrainedProfile> obtainProfile(const Job &Work);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_TRAINING_H
