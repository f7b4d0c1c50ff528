//===- Candidate.h - Has llvm-bolt rewrite the binary of a job ------------===//

#ifndef ZBRS_LIB_OPTIMIZE_CANDIDATE_H
#define ZBRS_LIB_OPTIMIZE_CANDIDATE_H

#include "TrainedProfile.h"

namespace zbrs {

/// Writes the job's candidate. Fails if the profile is stale or empty.
Expected<Coverage> writeOptimised(const Job &Ctx, const BoltProgram &Bolt,
                                  const TrainedProfile &Profile);

/// Writes the job's candidate as a copy whose processes each write a profile,
/// to a file whose name begins with \p Prefix. They read a second copy there.
/// llvm-bolt's command line, which any user can read, has \p Placeholder in the
/// place of \p Prefix. They must be equally long.
Error writeInstrumented(const Job &Ctx, const BoltProgram &Bolt,
                        const std::string &Prefix,
                        const std::string &Placeholder);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_CANDIDATE_H
