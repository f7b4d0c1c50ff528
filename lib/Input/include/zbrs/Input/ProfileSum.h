//===- ProfileSum.h - Add up fdata or YAML files --------------------------===//

#ifndef ZBRS_INPUT_PROFILESUM_H
#define ZBRS_INPUT_PROFILESUM_H

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Support/Failure.h"

namespace zbrs {

struct WeightedInput {
  std::string Path;
  uint64_t Weight = 1;
};

/// Adds up the files in parallel, in the caller's TBB arena. The error is that
/// of the first file at fault.
Expected<AnyProfile> sumTextFiles(std::span<const WeightedInput> Files,
                                  bool SkipDamaged,
                                  std::vector<Diagnostic> &Warnings);

/// The error for two files, each of which is what its kind says.
Error failMixedKinds(StringRef First, StringRef FirstKind, StringRef Second,
                     StringRef SecondKind);

} // namespace zbrs

#endif // ZBRS_INPUT_PROFILESUM_H
