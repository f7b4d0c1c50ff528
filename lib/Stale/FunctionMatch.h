//===- FunctionMatch.h - Finds a profile's functions in a new build -------===//

#ifndef ZBRS_LIB_STALE_FUNCTIONMATCH_H
#define ZBRS_LIB_STALE_FUNCTIONMATCH_H

#include "BlockMatch.h"

#include "zbrs/Binary/GraphSet.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"

namespace zbrs {

struct FunctionMatch {
  FunctionId Id = NoFunction;
  bool IsSameCode = false; ///< The opcodes and blocks are unchanged.
  /// The match of each block that the old profile lists.
  std::vector<BlockMatch> Blocks;
};

/// Returns the match of each function of \p Old, and builds the CFGs of the
/// matched functions. No new function is matched twice.
std::vector<FunctionMatch> matchFunctions(const YamlProfile &Old,
                                          GraphSet &Graphs);

/// Whether two functions have the same opcodes and blocks.
bool isSameCode(const YamlFunction &Was, const YamlFunction &Is);

/// Returns the position of the block \p Index among those that \p Owner lists,
/// or NoBlock.
uint32_t findListed(const YamlFunction &Owner, uint32_t Index);

/// Returns the sum of a function's entry, edge, call and sample counts.
uint64_t weightOf(const YamlFunction &Counts);

} // namespace zbrs

#endif // ZBRS_LIB_STALE_FUNCTIONMATCH_H
