//===- SoftSession.h - The soft source ------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_SOFTSESSION_H
#define ZBRS_LIB_SOFTSAMPLE_SOFTSESSION_H

#include "zbrs/SoftSample/SoftSample.h"

namespace zbrs {

/// See traceWorkload().
Expected<SoftResult> sampleAhead(const TraceTarget &Targets,
                                 const SoftOptions &Options, perf::Writer &Out,
                                 Monitor &Watch,
                                 llvm::function_ref<void()> OnStart);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_SOFTSESSION_H
