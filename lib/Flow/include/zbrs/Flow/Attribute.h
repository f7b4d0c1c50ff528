//===- Attribute.h - From counts by file offset to a flow profile ---------===//
//
// Whatever the code cannot explain is left out, because a single such count
// makes llvm-bolt discard the function's whole profile.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FLOW_ATTRIBUTE_H
#define ZBRS_FLOW_ATTRIBUTE_H

#include "zbrs/Counts/ObjectCounts.h"
#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

/// Builds the graphs of the sampled functions and validates the traces against
/// them, in the caller's TBB arena. The result does not depend on the number of
/// threads. \p ImputesRuns gives an end to the run after each stack's newest
/// branch; see Impute.h.
Expected<FlowProfile> attribute(GraphSet &Graphs, const ObjectCounts &Counts,
                                bool ImputesRuns = false);

} // namespace zbrs

#endif // ZBRS_FLOW_ATTRIBUTE_H
