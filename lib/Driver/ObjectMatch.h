//===- ObjectMatch.h - Find the binary among the sampled files ------------===//
//
// A build id settles the matter. Without one, a file must have the binary's
// name, and its branches must fit the binary's code.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_DRIVER_OBJECTMATCH_H
#define ZBRS_LIB_DRIVER_OBJECTMATCH_H

#include "zbrs/Driver/Convert.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace zbrs {

struct BinaryIdentity {
  StringRef Path;
  BuildId Id;
  bool IsOptimised; ///< Whether BOLT wrote it.
  /// Whether counts could have come from the binary's code.
  llvm::function_ref<bool(const ObjectCounts &)> Fits;
};

/// Returns the sum of the counts that belong to \p Binary.
Expected<ObjectCounts> matchObjects(const CountSet &Recording,
                                    const BinaryIdentity &Binary,
                                    const MatchOptions &Options,
                                    std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_LIB_DRIVER_OBJECTMATCH_H
