//===- Candidate.h - Has llvm-bolt rewrite the binary of a job ------------===//

#ifndef ZBRS_LIB_OPTIMIZE_CANDIDATE_H
#define ZBRS_LIB_OPTIMIZE_CANDIDATE_H

#include "TrainedProfile.h"

namespace zbrs {

/// Writes the job's candidate. Fails if the profile is stale or empty.
Expected<Coverage> writeOptimised(const Job &Ctx, const BoltProgram &Bolt,
                                  const TrainedProfile &Profile);

/// Writes the job's candidate as a copy whose processes each write a profile,
/// to a file whose name begins with \p Prefix.
Error writeInstrumented(const Job &Ctx, const BoltProgram &Bolt,
                        const std::string &Prefix);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_CANDIDATE_H
