//===- MergeText.h - Add up fdata or YAML files ---------------------------===//

#ifndef ZBRS_LIB_DRIVER_MERGETEXT_H
#define ZBRS_LIB_DRIVER_MERGETEXT_H

#include "zbrs/Driver/Merge.h"
#include "zbrs/Profile/ProfileFile.h"

namespace zbrs {

/// Adds up the files in parallel, in the caller's TBB arena. The error is that
/// of the first file at fault.
Expected<AnyProfile> sumTextFiles(std::span<const MergeInput> Files,
                                  bool SkipDamaged,
                                  std::vector<Diagnostic> &Warnings);

/// The error for two files, each of which is what its kind says.
Error failMixedKinds(StringRef First, StringRef FirstKind, StringRef Second,
                     StringRef SecondKind);

} // namespace zbrs

#endif // ZBRS_LIB_DRIVER_MERGETEXT_H
