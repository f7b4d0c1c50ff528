//===- BlockHashes.h - What lets fdata outlive its build ------------------===//
//
// fdata identifies code by offset, which any edit shifts. So BOLT's function
// and block hashes are added to it, encoded as the names of non-symbol
// locations. llvm-bolt ignores those records, and they survive a merge.
// docs/formats.md has the syntax.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_STALE_BLOCKHASHES_H
#define ZBRS_STALE_BLOCKHASHES_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Formats/Bolt/FdataProfile.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"

namespace zbrs {

/// Returns \p Flow as fdata, with the hashes of the blocks that it names.
FdataProfile toFdataWithHashes(const FlowProfile &Flow);

/// Returns the counts of \p Source by block, or nothing if it has no hashes.
std::optional<YamlProfile> readBlockHashes(const FdataProfile &Source);

} // namespace zbrs

#endif // ZBRS_STALE_BLOCKHASHES_H
