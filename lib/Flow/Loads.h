//===- Loads.h - Finds the symbols that sampled loads read ----------------===//

#ifndef ZBRS_LIB_FLOW_LOADS_H
#define ZBRS_LIB_FLOW_LOADS_H

#include "zbrs/Counts/ObjectCounts.h"
#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

/// Returns those of \p Loads that a function makes from a data symbol.
Expected<std::vector<LoadCount>> placeLoads(const Binary &Program,
                                            std::span<const CountedSite> Loads);

} // namespace zbrs

#endif // ZBRS_LIB_FLOW_LOADS_H
