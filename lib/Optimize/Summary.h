//===- Summary.h - What the user is told of a rewrite ---------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_SUMMARY_H
#define ZBRS_LIB_OPTIMIZE_SUMMARY_H

#include "zbrs/Optimize/Optimize.h"
#include "zbrs/Rewrite/Rewrite.h"

namespace zbrs {

Coverage measureCoverage(const Binary &Input, const ElfFile &Output,
                         const Rewritten &Result);

/// Builds a report that compares the profiled binary with its rewritten
/// \p Output. The caller adds the timings.
Expected<BinaryReport> reportRewrite(const FlowProfile &Profile,
                                     LoadedBinary &Output,
                                     const Coverage &Moves,
                                     const OptimizeOptions &Options,
                                     const JobHooks &Hooks);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_SUMMARY_H
