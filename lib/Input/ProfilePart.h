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
  uint64_t Arrivals = 0, SquaredArrivals = 0; ///< See ObjectCounts.
  uint64_t Stale = 0;                         ///< See PlacedProfile.
  /// Of a text, the amount of data that it was saved with.
  Completeness::Level Saved = Completeness::Level::Unknown;
  /// Of a text, whether the build that it is of is named like the binary.
  bool IsNamedAlike = false;

  /// If so, it is of another program, or its hot code has been rewritten.
  bool isMostlyLost() const {
    // A function that shares only its name, such as main(), passes for
    // inferred, and yet hardly any of its counts arrive.
    return 2 * Build.Lost > Build.total() || Flow.empty() ||
           (Build.IsCarried && 10 * double(Flow.weight()) < Build.total());
  }
  /// For an input whose name does not say which program it is of.
  bool isSurelyOfThisProgram() const {
    return !isMostlyLost() &&
           (IsNamedAlike || 2 * Build.Exact >= Build.total());
  }
};

/// The arguments of loadProfile().
struct LoadContext {
  const LoadedBinary &Target;
  const LoadOptions &Options;
  std::vector<Diagnostic> &Warnings;
  NamedBuild Self{Target.file()};

  /// Whether \p Old, one of the user's old binaries, is a build of Target by
  /// its name, or by the user's word.
  bool isMeantAsOldBuild(const NamedBuild &Old) const;
  /// Whether it may be one all the same, so that its code must decide.
  bool mayBeOldBuild(const NamedBuild &Old) const;

  /// Carries \p Old over to Target, as the part of the build \p Name.
  ProfilePart carry(const YamlProfile &Old, std::string Name) const;
  Diagnostic describeLoss(const ProfilePart &Part) const;
};

/// Names a build in the summary, alike for every kind of input.
std::string nameBuild(StringRef Path, StringRef Id);

/// Returns a part for each build of the binary that \p Inputs has samples of.
Expected<std::vector<ProfilePart>> placeSamples(const LoadContext &Context,
                                                const ProfileInputs &Inputs);

/// Reads fdata or YAML. The part may be mostly lost.
Expected<ProfilePart> placeText(const LoadContext &Context,
                                const InputFile &File);

} // namespace zbrs

#endif // ZBRS_LIB_INPUT_PROFILEPART_H
