//===- BlockMatch.h - Finds a profile's blocks in changed code ------------===//
//
// Blocks whose traits are unique on both sides are matched first, by the
// strongest traits first. Each match then narrows the choice for its
// neighbours. What stays in doubt goes to the nearest block that looks the
// same.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_STALE_BLOCKMATCH_H
#define ZBRS_LIB_STALE_BLOCKMATCH_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <span>
#include <vector>

namespace zbrs {

constexpr uint32_t NoBlock = UINT32_MAX;

/// What a block can be recognised by.
struct BlockTraits {
  uint64_t Hash;        ///< BOLT's.
  uint64_t Callees = 0; ///< A hash of their names; zero if it calls none.
  llvm::SmallVector<uint32_t, 2> Successors{};
};

struct BlockMatch {
  uint32_t Block = NoBlock;
  bool IsAlike = false; ///< Or else only its place in the graph speaks for it.
};

/// Returns the match in \p New of each of \p Old, which has only the blocks and
/// edges that ran. Both are in address order, from the entry on.
std::vector<BlockMatch> matchBlocks(std::span<const BlockTraits> Old,
                                    std::span<const BlockTraits> New);

} // namespace zbrs

#endif // ZBRS_LIB_STALE_BLOCKMATCH_H
