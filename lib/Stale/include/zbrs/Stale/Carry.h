//===- Carry.h - Moves a profile to another build -------------------------===//
//
// Functions are matched by name, or else by hash, and blocks by hash. In a
// changed function, the counts of the matched blocks and edges are completed to
// a consistent flow, from which the counts of direct calls are derived.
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

/// Whether \p Profile has BOLT's xxh3 block hashes, which isUnchanged() and
/// carryProfile() require.
bool hasBlockHashes(const YamlProfile &Profile);

/// Whether each function of \p Profile is in the binary of \p Graphs, with the
/// same name and code. The profile then needs no carrying over.
bool isUnchanged(const YamlProfile &Profile, GraphSet &Graphs);

/// Transfers the profile \p Old to the binary of \p Graphs. \p IsReferenced
/// tells, by FunctionId, which functions code or data refers to, and is empty
/// if unknown. An unreferenced function whose direct callers are gone loses its
/// counts.
CarriedProfile carryProfile(const YamlProfile &Old, GraphSet &Graphs,
                            const llvm::BitVector &IsReferenced);

} // namespace zbrs

#endif // ZBRS_STALE_CARRY_H
