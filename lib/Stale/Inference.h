//===- Inference.h - Fills in the counts of a changed function ------------===//

#ifndef ZBRS_LIB_STALE_INFERENCE_H
#define ZBRS_LIB_STALE_INFERENCE_H

#include "zbrs/Binary/Cfg.h"

#include <map>

namespace zbrs {

/// Counts on one graph, by the indices of its blocks.
struct GraphCounts {
  std::map<uint32_t, uint64_t> Blocks;
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> Edges;
};

/// Returns those of Cfg::successorsOf(), sorted and each once.
llvm::SmallVector<uint32_t, 2> listSuccessors(const Cfg &Graph, uint32_t Block);

/// Returns a flow through \p Graph that differs as little as it can from
/// \p Known. What that lacks is unknown, rather than zero.
GraphCounts inferFlow(const Cfg &Graph, GraphCounts Known);

} // namespace zbrs

#endif // ZBRS_LIB_STALE_INFERENCE_H
