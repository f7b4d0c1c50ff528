//===- Impute.h - Ends for the runs that a stack cuts off -----------------===//
//
// A stack of 16 branches shows only 15 runs, so fall-throughs are counted less
// often than taken branches. The missing run most likely ended where others
// after the same branch did, in the same proportions.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_FLOW_IMPUTE_H
#define ZBRS_LIB_FLOW_IMPUTE_H

#include "zbrs/Counts/Trace.h"

#include <span>
#include <vector>

namespace zbrs {

/// Returns \p Traces, which must be sorted, with the counts of those that have
/// no end shared out. The count of each branch stays as it was.
std::vector<CountedTrace> imputeRuns(std::span<const CountedTrace> Traces);

} // namespace zbrs

#endif // ZBRS_LIB_FLOW_IMPUTE_H
