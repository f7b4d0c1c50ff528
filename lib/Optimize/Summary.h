//===- Summary.h - What the user is told of a rewrite ---------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_SUMMARY_H
#define ZBRS_LIB_OPTIMIZE_SUMMARY_H

#include "zbrs/Optimize/Optimize.h"
#include "zbrs/Rewrite/Rewrite.h"

namespace zbrs {

Coverage measureCoverage(const Binary &Input, const ElfFile &Output,
                         const Rewritten &Result,
                         const BoltArguments &Arguments);

/// Compares the binary of \p Profile with \p Output. Timings are left to the
/// caller.
Expected<BinaryReport> reportRewrite(const FlowProfile &Profile,
                                     LoadedBinary &Output,
                                     const Coverage &Moves,
                                     const OptimizeOptions &Options,
                                     const JobHooks &Hooks);

/// Returns the sampled files that are worth optimising, and are none of \p
/// Known.
std::vector<BusyFile> listBusyFiles(const CountSet &Sampled,
                                    std::span<const NamedBuild> Known);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_SUMMARY_H
