//===- Instrumentation.h - Counts the workload's branches -----------------===//
//
// Each process of a copy that llvm-bolt has instrumented writes a profile as it
// exits. Those are added up and removed while the workload runs.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_INSTRUMENTATION_H
#define ZBRS_LIB_OPTIMIZE_INSTRUMENTATION_H

#include "Rewrite.h"

namespace zbrs {

/// Uses the job's candidate for the copy.
Expected<TrainedProfile> countBranches(const Job &Ctx, const BoltProgram &Bolt,
                                       const InspectedBinary &Input);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_INSTRUMENTATION_H
