//===- Rewrite.h - From a profile to a checked output ---------------------===//
//
// llvm-bolt may have to run more than once: without a function that it fails
// on, without debug information that it cannot keep, or on all functions, if
// only so it can move a hot one.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_REWRITE_H
#define ZBRS_LIB_OPTIMIZE_REWRITE_H

#include "BoltSearch.h"
#include "TrainedProfile.h"

namespace zbrs {

/// Fails if no profile could give a safe output of \p File.
Expected<InspectedBinary> inspectBinary(const ElfFile &File);

/// Writes the job's candidate. Fails if the profile is stale or empty.
Expected<Coverage> rewrite(const Job &Ctx, const BoltProgram &Bolt,
                           const TrainedProfile &Profile);

/// Writes the job's candidate as a copy whose processes each write a profile,
/// to a file whose name begins with \p Prefix.
Error instrument(const Job &Ctx, const BoltProgram &Bolt,
                 const std::string &Prefix);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_REWRITE_H
