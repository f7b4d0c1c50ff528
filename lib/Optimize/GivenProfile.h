//===- GivenProfile.h - Takes the profile that the user names -------------===//

#ifndef ZBRS_LIB_OPTIMIZE_GIVENPROFILE_H
#define ZBRS_LIB_OPTIMIZE_GIVENPROFILE_H

#include "TrainedProfile.h"

namespace zbrs {

Expected<ProfileSet> adoptProfiles(std::span<const Job> Jobs);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_GIVENPROFILE_H
