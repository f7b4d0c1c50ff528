//===- BlockCounts.h - How often each block ran ---------------------------===//

#ifndef ZBRS_FLOW_BLOCKCOUNTS_H
#define ZBRS_FLOW_BLOCKCOUNTS_H

#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

/// By function and then block; empty for a function that has no counts or no
/// graph. A block has the greater of what enters it and what leaves it within
/// its function, or else its IP samples.
using BlockCounts = std::vector<std::vector<uint64_t>>;

BlockCounts countBlockRuns(const FlowProfile &Profile);

} // namespace zbrs

#endif // ZBRS_FLOW_BLOCKCOUNTS_H
