//===- Fdata.h - BOLT's text profile format -------------------------------===//

#ifndef ZBRS_PROFILE_FDATA_H
#define ZBRS_PROFILE_FDATA_H

#include "zbrs/Profile/Profile.h"

namespace zbrs {

/// Writes a line for each record, in the profile's order.
void writeFdata(const Profile &Source, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_PROFILE_FDATA_H
