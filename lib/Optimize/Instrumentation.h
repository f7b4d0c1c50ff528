//===- Instrumentation.h - Counts the workload's branches -----------------===//
//
// Each process of a copy that llvm-bolt has instrumented writes a profile as it
// exits. Those are added up and removed while the workload runs.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_INSTRUMENTATION_H
#define ZBRS_LIB_OPTIMIZE_INSTRUMENTATION_H

#include "Candidate.h"

namespace zbrs {

/// Uses each job's candidate for its copy.
Expected<ProfileSet> countBranches(std::span<const Job> Jobs, Harness &Runs,
                                   const BoltProgram &Bolt);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_INSTRUMENTATION_H
