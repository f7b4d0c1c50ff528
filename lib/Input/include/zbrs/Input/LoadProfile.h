//===- LoadProfile.h - From any inputs to one binary's profile ------------===//
//
// The inputs may be of the binary itself, of earlier builds, and of what
// llvm-bolt has made of either. Each is brought to the binary's own graphs, and
// they are added up.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_INPUT_LOADPROFILE_H
#define ZBRS_INPUT_LOADPROFILE_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Input/BinarySearch.h"
#include "zbrs/Input/ObjectMatch.h"
#include "zbrs/Input/ReadInputs.h"

namespace zbrs {

struct LoadOptions {
  MatchOptions Match;
  bool ImputesRuns = false; ///< See attribute().
  SearchOptions Search;
  /// Whether it is an error if a text without hashes lies in changed code for
  /// over PlacedProfile::MaxStaleShare. Otherwise it is a warning.
  bool RefusesStale = true;

  /// What becomes of the samples of other builds of the binary.
  enum class OtherBuilds : uint8_t {
    Ignored,
    TakenIfFound, ///< Unless the user has named old binaries; then as Required.
    Required,
  } Others = OtherBuilds::TakenIfFound;

  /// All the binaries that the inputs are for, if there are several.
  std::vector<NamedBuild> Peers;
  /// For carryProfile(); may be null.
  std::function<llvm::BitVector()> FindReferenced;
};

/// Returns the profile of \p Target with its verdict, and marks the texts of
/// \p Inputs that it has taken. If the inputs have nothing on the binary, the
/// error is of the kind NotSampled.
Expected<FlowProfile> loadProfile(const LoadedBinary &Target,
                                  ProfileInputs &Inputs,
                                  const LoadOptions &Options,
                                  std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_INPUT_LOADPROFILE_H
