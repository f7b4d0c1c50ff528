//===- OriginalBlocks.h - Counts by block of an optimised file's original -===//
//
// The note gives each original function's hash and blocks, but no edges. The
// records show those that were used, which is all that YAML needs.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_ATTRIBUTE_ORIGINALBLOCKS_H
#define ZBRS_LIB_ATTRIBUTE_ORIGINALBLOCKS_H

#include "zbrs/Attribute/Cfg.h"
#include "zbrs/Profile/BlockProfile.h"

namespace zbrs {

/// Like countBlocks(), with \p Graphs and \p Parts of the optimised code.
BlockProfile countOriginalBlocks(const Binary &Program,
                                 std::vector<std::unique_ptr<Cfg>> Graphs,
                                 ProfileParts Parts,
                                 std::vector<BranchRecord> Crossings);

} // namespace zbrs

#endif // ZBRS_LIB_ATTRIBUTE_ORIGINALBLOCKS_H
