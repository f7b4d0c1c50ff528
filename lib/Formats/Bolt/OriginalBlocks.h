//===- OriginalBlocks.h - Counts by block of the file that BOLT read ------===//
//
// The address translation note gives each original function's hash and blocks,
// but no edges. The profile shows those that were used, which is all that YAML
// needs (DataAggregator::writeBATYAML).
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_FORMATS_BOLT_ORIGINALBLOCKS_H
#define ZBRS_LIB_FORMATS_BOLT_ORIGINALBLOCKS_H

#include "BlockCounter.h"

namespace zbrs {

/// Like countBlocks(), for a file that BOLT wrote. \p AddHashes serves for the
/// functions that it left alone.
YamlProfile countOriginalBlocks(const FlowProfile &Optimised,
                                HashFiller AddHashes);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_BOLT_ORIGINALBLOCKS_H
