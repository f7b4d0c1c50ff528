//===- StepTracer.h - The step source -------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_STEPTRACER_H
#define ZBRS_LIB_SOFTSAMPLE_STEPTRACER_H

#include "zbrs/SoftSample/SoftSample.h"

namespace zbrs {

/// See traceWorkload().
Expected<SoftResult> traceSteps(Workload &Program, const SoftOptions &Options,
                                perf::Writer &Out, Monitor &Watch,
                                llvm::function_ref<void()> OnStart);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_STEPTRACER_H
