//===- Carry.h - Moves a profile to another build -------------------------===//
//
// Functions are found by name, or else by hash, and blocks by hash. In a
// function that has changed, the counts of the blocks and edges that were found
// again are completed to a consistent flow, and its direct calls follow from
// that.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_STALE_CARRY_H
#define ZBRS_STALE_CARRY_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"

namespace zbrs {

struct CarriedProfile {
  FlowProfile Flow;
  SourceBuild Match{.IsCarried = true};
};

/// Whether \p Profile has BOLT's xxh3 hashes of its blocks, as the following
/// need.
bool hasBlockHashes(const YamlProfile &Profile);

/// Whether each function of \p Profile is in the binary of \p Graphs, with the
/// same name and code. The profile then needs no carrying over.
bool isUnchanged(const YamlProfile &Profile, GraphSet &Graphs);

/// \p IsReferenced, by FunctionId, may be empty if that is not known. A
/// function that nothing refers to gets counts only if pointers led to it.
CarriedProfile carryProfile(const YamlProfile &Old, GraphSet &Graphs,
                            const llvm::BitVector &IsReferenced);

} // namespace zbrs

#endif // ZBRS_STALE_CARRY_H
