//===- ObjectMatch.h - Find the binary among the sampled files ------------===//
//
// A build id settles the matter. Without one, a file must have the binary's
// name, and its branches must fit the binary's code.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_INPUT_OBJECTMATCH_H
#define ZBRS_INPUT_OBJECTMATCH_H

#include "zbrs/Counts/CountSet.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace zbrs {

/// How to tell which of the sampled files is the binary.
struct MatchOptions {
  bool IgnoreBuildId = false;
  /// The paths under which the binary ran. If any are given, they alone decide.
  std::vector<std::string> RecordedAs;
};

struct BinaryIdentity {
  StringRef Path;
  BuildId Id;
  bool IsOptimised; ///< Whether BOLT wrote it.
  /// Whether counts could have come from the binary's code.
  llvm::function_ref<bool(const ObjectCounts &)> Fits;
};

using SharedCounts = std::shared_ptr<const ObjectCounts>;

/// Returns the sum of the counts that belong to \p Binary. That may be a part
/// of \p Recording itself.
Expected<SharedCounts> matchObjects(const CountSet &Recording,
                                    const BinaryIdentity &Binary,
                                    const MatchOptions &Options,
                                    std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_INPUT_OBJECTMATCH_H
