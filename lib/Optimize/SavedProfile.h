//===- SavedProfile.h - What makes a saved profile repeatable -------------===//
//
// A profile that zbrs-optimize has saved must give the same layout again. Two
// things stand in the way, and each gets lines that llvm-bolt passes over.
//
// Text cannot show how much of it is chance, so it is judged by its sum. Where
// its recording was judged otherwise, fdata gets a line with that verdict.
//
// llvm-bolt lays code out a little differently for YAML than for the same
// counts as fdata. So YAML ends with the fdata, compressed, in comments.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_SAVEDPROFILE_H
#define ZBRS_LIB_OPTIMIZE_SAVEDPROFILE_H

#include "zbrs/Support/LLVM.h"

#include <optional>

namespace zbrs {

/// Returns \p Fdata, whose counts add up to \p Sum, with a verdict. That holds
/// the sum, and so means nothing once the profile is added to another.
std::string addVerdict(StringRef Fdata, uint64_t Sum, bool IsWeak);
/// Returns whether \p Fdata says that it is weak, or that it is not.
std::optional<bool> readVerdict(StringRef Fdata, uint64_t Sum);

/// Returns the comments to put after \p Yaml. \p Binary is the whole file.
std::string embedFdata(StringRef Fdata, StringRef Yaml, StringRef Binary);
/// Returns nothing if \p Text has no such comments, has been edited, or is for
/// another \p Binary.
std::optional<std::string> extractFdata(StringRef Text, StringRef Binary);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_SAVEDPROFILE_H
