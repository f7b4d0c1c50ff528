//===- Inference.h - Fills in the counts of a changed function ------------===//

#ifndef ZBRS_LIB_STALE_INFERENCE_H
#define ZBRS_LIB_STALE_INFERENCE_H

#include "zbrs/Binary/Cfg.h"

#include <map>

namespace zbrs {

/// The block and edge counts of one CFG, by block index.
struct GraphCounts {
  std::map<uint32_t, uint64_t> Blocks;
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> Edges;
};

/// Returns Cfg::successorsOf(), sorted and without duplicates.
llvm::SmallVector<uint32_t, 2> listSuccessors(const Cfg &Graph, uint32_t Block);

/// Returns a consistent flow through \p Graph that is as close as possible to
/// \p Known. Blocks and edges missing from \p Known are unknown, not zero.
GraphCounts inferFlow(const Cfg &Graph, GraphCounts Known);

} // namespace zbrs

#endif // ZBRS_LIB_STALE_INFERENCE_H
