//===- TrainedProfile.h - The profile that llvm-bolt is fed ---------------===//

#ifndef ZBRS_LIB_OPTIMIZE_TRAINEDPROFILE_H
#define ZBRS_LIB_OPTIMIZE_TRAINEDPROFILE_H

#include "Job.h"

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Report/BinaryReport.h"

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
  /// Whether there is enough data, if its samples have been seen.
  std::optional<Verdict> Quality;
  /// How much ran in each function that it names.
  NamedCounts CountsByName;
  /// The same as YAML, if Path is fdata and that is to be saved.
  std::string YamlPath;
  /// Job::BySource has it already, from the runs that Path lacks.
  bool IsInSourceProfile = false;
};

/// What training or the user has given to all the jobs.
struct ProfileSet {
  /// For each job; nothing if the workload never ran its binary.
  std::vector<std::optional<TrainedProfile>> Profiles;
  std::vector<BusyFile> Others;
  double CpuSeconds = 0; ///< Of the first run, if there was one.
  /// It was taken from a running service, or until Ctrl-C.
  bool IsHardToRepeat = false;
};

NamedCounts countByName(const AnyProfile &Source);
uint64_t sumOf(const NamedCounts &Counts);

/// Sums cannot show how much is chance, so only a tiny profile is held weak.
bool isTiny(const Job &Ctx, uint64_t Counts);

/// YAML fits only one version of llvm-bolt, so that is always fed fdata.
Expected<TrainedProfile> storeProfile(const Job &Ctx,
                                      const FdataProfile &Fdata);
/// Does nothing unless the profile is to be saved as YAML.
Error addYaml(const Job &Ctx, const FlowProfile &Flow, TrainedProfile &Profile);
/// Does nothing unless it is to be saved for a compiler.
Error addToSourceProfile(const Job &Ctx, const FlowProfile &Flow);
Expected<TrainedProfile> storeProfile(const Job &Ctx, const FlowProfile &Flow);

/// Reads \p Profile back, and fits it to the code.
Expected<PlacedProfile> placeProfile(const TrainedProfile &Profile,
                                     GraphSet &Graphs);

/// Returns what llvm-bolt is to be fed for \p Measured, which alone is saved.
Expected<TrainedProfile> completeProfile(const Job &Ctx,
                                         TrainedProfile Measured);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_TRAINEDPROFILE_H
