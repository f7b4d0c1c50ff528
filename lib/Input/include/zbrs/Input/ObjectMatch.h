//===- ObjectMatch.h - Find the binary among the sampled files ------------===//
//
// A build id settles the matter. Without one, a file must have the binary's
// name, and its branches must fit the binary's code.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_INPUT_OBJECTMATCH_H
#define ZBRS_INPUT_OBJECTMATCH_H

#include "zbrs/Binary/GraphSet.h"
#include "zbrs/Counts/CountSet.h"
#include "zbrs/Support/Failure.h"

namespace zbrs {

/// How to tell which of the sampled files is the binary.
struct MatchOptions {
  bool IgnoreBuildId = false;
  /// The paths under which the binary ran. If any are given, they alone decide.
  std::vector<std::string> RecordedAs;
};

using ObjectList = std::vector<const ObjectCounts *>;

/// Returns the objects of \p Recording that are the binary of \p Graphs, or
/// says why there are none. Those that are set in \p IsTaken are passed over.
Expected<ObjectList> matchObjects(const CountSet &Recording,
                                  const llvm::BitVector &IsTaken,
                                  GraphSet &Graphs,
                                  const MatchOptions &Options);

/// The error that \p Id, which ran as \p Path, is not the build id of \p
/// Wanted.
Diagnostic describeOtherBuild(StringRef Path, const BuildId &Id,
                              const ElfFile &Wanted);

/// What to do about an input that is of a build which has not been found.
std::string adviseOnOtherBuild();

} // namespace zbrs

#endif // ZBRS_INPUT_OBJECTMATCH_H
