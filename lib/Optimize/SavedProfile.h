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
// To serve a later build too, fdata gets the hashes that YAML has anyway.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_SAVEDPROFILE_H
#define ZBRS_LIB_OPTIMIZE_SAVEDPROFILE_H

#include "TrainedProfile.h"

#include "zbrs/Support/StagedFiles.h"

namespace zbrs {

/// Adds the profiles that the user has asked for to \p Outputs, and commits
/// all of those.
Error saveProfiles(std::span<const Job> Jobs, const ProfileSet &Set,
                   const JobHooks &Hooks, StagedFiles Outputs = {});

/// Returns whether \p Fdata, whose counts add up to \p Sum, says that it is
/// weak, or that it is not.
std::optional<bool> readVerdict(StringRef Fdata, uint64_t Sum);

/// Returns the fdata in the comments of \p Text; nothing if it has none, has
/// been edited, or is for another \p Binary, which is the whole file.
std::optional<std::string> extractFdata(StringRef Text, StringRef Binary);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_SAVEDPROFILE_H
