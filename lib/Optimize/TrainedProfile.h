//===- TrainedProfile.h - The profile that llvm-bolt is fed ---------------===//

#ifndef ZBRS_LIB_OPTIMIZE_TRAINEDPROFILE_H
#define ZBRS_LIB_OPTIMIZE_TRAINEDPROFILE_H

#include "Job.h"

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Input/ReadCounts.h"

#include <map>

namespace zbrs {

/// A profile whose counts add up to less is taken for too little data.
constexpr uint64_t FewestCounts = 10'000;

using NamedCounts = std::map<std::string, uint64_t>;

struct TrainedProfile {
  std::string Path;
  /// It says where samples fell, and nothing of branches.
  bool HasIpSamples = false;
  /// It came as text, so no build id has tied it to the binary.
  bool IsUnchecked = false;
  /// It has branches, but too few to trust.
  bool IsWeak = false;
  /// How much ran in each function that it names.
  NamedCounts CountsByName;
  /// The same as YAML, if Path is fdata and that is to be saved.
  std::string YamlPath;
};

inline bool namesYaml(StringRef Path) {
  return Path.ends_with(".yaml") || Path.ends_with(".yml");
}

Expected<NamedCounts> readCountsByName(const std::string &Path);
uint64_t sumOf(const NamedCounts &Counts);

/// Sums cannot show how much is chance, so only a tiny profile is held weak.
bool isTiny(const Job &Ctx, uint64_t Counts);

/// YAML fits only one version of llvm-bolt, so that is always fed fdata.
Expected<TrainedProfile> storeProfile(const Job &Ctx,
                                      const FdataProfile &Fdata);
/// Does nothing unless the profile is to be saved as YAML.
Error addYaml(const Job &Ctx, const FlowProfile &Flow, TrainedProfile &Profile);

/// Returns what llvm-bolt is to be fed for \p Measured, which alone is saved.
Expected<TrainedProfile> completeProfile(const Job &Ctx, const Binary &Program,
                                         TrainedProfile Measured);

/// \p Explain words the error for counts that give no profile of \p Program.
Expected<TrainedProfile>
convertCounts(const Job &Ctx, const Binary &Program, const InputCounts &Counts,
              llvm::function_ref<Error(Error)> Explain);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_TRAINEDPROFILE_H
