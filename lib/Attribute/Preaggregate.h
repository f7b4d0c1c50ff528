//===- Preaggregate.h - From judged traces to pre-aggregated text ---------===//
//
// Only B, F and f records are made of branches, since BOLT 16 and 19 know no
// others. Plain samples need S records, which only BOLT 22 reads.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_ATTRIBUTE_PREAGGREGATE_H
#define ZBRS_LIB_ATTRIBUTE_PREAGGREGATE_H

#include "TraceJudge.h"
#include "zbrs/Preaggregated/Preaggregated.h"

namespace zbrs {

void addTraces(const Binary &Program,
               std::span<const std::unique_ptr<Cfg>> Graphs,
               std::span<const JudgedTrace> Traces, Preaggregated &Text);

/// The locations of \p Parts hold FunctionIds.
void addSamples(const Binary &Program, const ProfileParts &Parts,
                Preaggregated &Text);

} // namespace zbrs

#endif // ZBRS_LIB_ATTRIBUTE_PREAGGREGATE_H
