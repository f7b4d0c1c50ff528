//===- Sources.h - The soft and step sources ------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_SOURCES_H
#define ZBRS_LIB_SOFTSAMPLE_SOURCES_H

#include "zbrs/SoftSample/SoftSample.h"

namespace zbrs {

/// Implements traceWorkload() by look-ahead.
Expected<SoftResult> sampleAhead(const TraceTarget &Targets,
                                 const SoftOptions &Options, perf::Writer &Out,
                                 Monitor &Watch,
                                 llvm::function_ref<void()> OnStart);

/// Implements traceWorkload() by stepping the threads under ptrace.
Expected<SoftResult> traceSteps(Workload &Program, const SoftOptions &Options,
                                perf::Writer &Out, Monitor &Watch,
                                llvm::function_ref<void()> OnStart);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_SOURCES_H
