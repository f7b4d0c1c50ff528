//===- OldProfile.h - Takes a profile of another build --------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_OLDPROFILE_H
#define ZBRS_LIB_OPTIMIZE_OLDPROFILE_H

#include "TrainedProfile.h"

namespace zbrs {

/// Returns the old binary that the user has named, ready for its graphs.
Expected<LoadedBinary> loadOldBinary(const Job &Ctx);

/// \p Old is a profile of the old binary. Fails if little of it fits.
Expected<TrainedProfile> carryOver(const Job &Ctx, const FlowProfile &Old);

/// Returns nothing if \p Given can serve as it is, or cannot be carried over.
Expected<std::optional<TrainedProfile>> carryOverIfOld(const Job &Ctx,
                                                       const AnyProfile &Given);

/// The remedy for a profile or a recording that does not fit the binary.
std::string adviseOnOtherBuild();

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_OLDPROFILE_H
