//===- CountsSum.h - Add up counts files, each recording once -------------===//

#ifndef ZBRS_INPUT_COUNTSSUM_H
#define ZBRS_INPUT_COUNTSSUM_H

#include "zbrs/Counts/CountSet.h"
#include "zbrs/Support/Failure.h"

namespace zbrs {

struct CountsSelection {
  /// Leave out a damaged file, with a warning.
  bool SkipDamaged = false;
  /// Leave out a file that says that all its recordings had ended by then.
  std::optional<WallTime> Since;
};

/// Adds up the files in parallel, in the caller's TBB arena. One whose
/// recordings others hold too is left out, with a warning. Files that share
/// only some recordings are an error, since counts cannot be taken apart again.
Expected<CountSet> sumCountsFiles(std::span<const std::string> Paths,
                                  const CountsSelection &Selection,
                                  std::vector<Diagnostic> &Warnings);

/// The warning that \p Path is left out, as \p Holder has its recordings.
/// An empty \p Holder stands for some counts file.
Diagnostic describeRepeat(StringRef Path, StringRef Holder);

} // namespace zbrs

#endif // ZBRS_INPUT_COUNTSSUM_H
