//===- FallThroughs.h - From straight runs to edges -----------------------===//

#ifndef ZBRS_LIB_FLOW_FALLTHROUGHS_H
#define ZBRS_LIB_FLOW_FALLTHROUGHS_H

#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

/// Returns an edge for each boundary between blocks that any of \p Runs
/// crosses. The time does not depend on the length of a run.
std::vector<EdgeCount> countFallThroughs(const GraphSet &Graphs,
                                         std::span<const RunCount> Runs);

} // namespace zbrs

#endif // ZBRS_LIB_FLOW_FALLTHROUGHS_H
