//===- BinaryProfile.h - From inputs to one binary's profile --------------===//

#ifndef ZBRS_INPUT_BINARYPROFILE_H
#define ZBRS_INPUT_BINARYPROFILE_H

#include "zbrs/Flow/Completeness.h"
#include "zbrs/Input/ObjectMatch.h"
#include "zbrs/Input/ReadCounts.h"

namespace zbrs {

struct ProfileOptions {
  MatchOptions Match;
  bool ImputesRuns = false; ///< See attribute().
};

struct BinaryProfile {
  FlowProfile Flow;
  /// If BOLT wrote the binary, Flow with the offsets of the file that it read.
  std::optional<FlowProfile> Translated;
  /// The entries of Stats::Counted that go to the binary.
  uint64_t EntriesInside = 0;

  /// The profile of the file that llvm-bolt is to be given.
  const FlowProfile &original() const {
    return Translated ? *Translated : Flow;
  }
};

/// Finds the binary of \p Graphs among the sampled files, and attributes its
/// counts. Errors leave it to the caller to name the inputs.
Expected<BinaryProfile> profileBinary(GraphSet &Graphs,
                                      const InputCounts &Inputs,
                                      const ProfileOptions &Options,
                                      std::vector<Diagnostic> &Warnings);

/// \p Whole must have been made of \p Inputs with \p Options.
Completeness assessCompleteness(const BinaryProfile &Whole,
                                const InputCounts &Inputs,
                                const ProfileOptions &Options);

} // namespace zbrs

#endif // ZBRS_INPUT_BINARYPROFILE_H
