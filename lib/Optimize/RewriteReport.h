//===- RewriteReport.h - The report of what llvm-bolt has done ------------===//

#ifndef ZBRS_LIB_OPTIMIZE_REWRITEREPORT_H
#define ZBRS_LIB_OPTIMIZE_REWRITEREPORT_H

#include "TrainedProfile.h"

namespace zbrs {

/// Compares the job's input with its candidate. Timings are left to the caller.
Expected<BinaryReport> reportRewrite(const Job &Ctx,
                                     const TrainedProfile &Profile,
                                     const Coverage &Moves);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_REWRITEREPORT_H
