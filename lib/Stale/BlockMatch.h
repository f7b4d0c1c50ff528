//===- BlockMatch.h - Finds a profile's blocks in changed code ------------===//
//
// Blocks whose traits are unique in both versions are matched first, starting
// with the strongest traits. Each match then narrows the choice for its
// neighbours. A block that is still ambiguous is matched to the nearest one
// with equal traits.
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

/// The features by which blocks of two builds are matched.
struct BlockTraits {
  uint64_t Hash;        ///< BOLT's blended block hash.
  uint64_t Callees = 0; ///< A hash of the callees' names; zero if none.
  llvm::SmallVector<uint32_t, 2> Successors{};
};

struct BlockMatch {
  uint32_t Block = NoBlock;
  /// False if the block was matched only by its position in the CFG.
  bool IsAlike = false;
};

/// Returns the match in \p New for each block of \p Old. \p Old has only the
/// blocks and edges that ran. Both are in address order, with the entry first.
std::vector<BlockMatch> matchBlocks(std::span<const BlockTraits> Old,
                                    std::span<const BlockTraits> New);

} // namespace zbrs

#endif // ZBRS_LIB_STALE_BLOCKMATCH_H
