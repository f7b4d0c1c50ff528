//===- SampledProfile.h - From a recording's counts to profiles -----------===//

#ifndef ZBRS_LIB_OPTIMIZE_SAMPLEDPROFILE_H
#define ZBRS_LIB_OPTIMIZE_SAMPLEDPROFILE_H

#include "TrainedProfile.h"

#include "zbrs/Input/ReadCounts.h"

namespace zbrs {

/// \p Explain words the error for counts that give no profile of a job's
/// binary. That one of several binaries never ran is no error.
Expected<ProfileSet>
convertCounts(std::span<const Job> Jobs, const InputCounts &Counts,
              llvm::function_ref<Error(const Job &, Diagnostic)> Explain);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_SAMPLEDPROFILE_H
