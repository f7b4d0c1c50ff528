//===- ProfilePart.h - What one build or text adds to a profile -----------===//

#ifndef ZBRS_LIB_INPUT_PROFILEPART_H
#define ZBRS_LIB_INPUT_PROFILEPART_H

#include "zbrs/Input/LoadProfile.h"
#include "zbrs/Stale/Carry.h"

namespace zbrs {

/// It is on the graphs of the binary whose profile is being loaded.
struct ProfilePart {
  FlowProfile Flow;
  SourceBuild Build;
  uint64_t Arrivals = 0; ///< See ObjectCounts.
  uint64_t Stale = 0;    ///< See PlacedProfile.
  /// Of a text, the amount of data that it was saved with.
  Completeness::Level Saved = Completeness::Level::Unknown;

  /// If so, it is of another program, or its hot code has been rewritten.
  bool isMostlyLost() const {
    return 2 * Build.Lost > Build.total() || Flow.empty();
  }
};

/// The arguments of loadProfile().
struct LoadContext {
  const LoadedBinary &Target;
  const LoadOptions &Options;
  std::vector<Diagnostic> &Warnings;
  NamedBuild Self{Target.file()};

  /// Whether \p Old, which the user has named, is meant as a build of Target.
  bool isOldBuild(const NamedBuild &Old) const;

  /// Carries \p Old over to Target, as the part of the build \p Name.
  ProfilePart carry(const YamlProfile &Old, std::string Name) const;
  Diagnostic describeLoss(const ProfilePart &Part) const;
};

/// Returns a part for each build of the binary that \p Inputs has samples of.
Expected<std::vector<ProfilePart>> placeSamples(const LoadContext &Context,
                                                const ProfileInputs &Inputs);

/// Reads fdata or YAML. The part may be mostly lost.
Expected<ProfilePart> placeText(const LoadContext &Context,
                                const InputFile &File);

} // namespace zbrs

#endif // ZBRS_LIB_INPUT_PROFILEPART_H
