//===- Training.h - Gets the profile for llvm-bolt ------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_TRAINING_H
#define ZBRS_LIB_OPTIMIZE_TRAINING_H

#include "Job.h"

#include "zbrs/Binary/Binary.h"

#include <map>

namespace zbrs {

struct TrainedProfile {
  std::string Path; ///< What llvm-bolt is fed.
  /// It says where samples fell, and nothing of branches.
  bool HasIpSamples = false;
  /// It came as text, so no build id has tied it to the binary.
  bool IsUnchecked = false;
  /// It has branches, but too few to trust.
  bool IsWeak = false;
  /// How much ran in each function that it names.
  std::map<std::string, uint64_t> CountsByName;
  /// The same as YAML, if Path is fdata and that is to be saved.
  std::string YamlPath;
};

/// Records the workload, or else takes the profile that the user gave.
Expected<TrainedProfile> obtainProfile(const Job &Ctx, const Binary &Program);

/// Does nothing unless the user has asked for it.
Error saveProfile(const Job &Ctx, const TrainedProfile &Profile);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_TRAINING_H
