//===- HotCode.h - Where a profile has its weight -------------------------===//

#ifndef ZBRS_REPORT_HOTCODE_H
#define ZBRS_REPORT_HOTCODE_H

#include "zbrs/Report/BinaryReport.h"

namespace zbrs {

/// Adds to \p Report the heat, and the \p Top hottest functions and branches.
/// Report.HasMispredicts must be set. Of a file that BOLT wrote, only functions
/// are added.
void addHotCode(const FlowProfile &Profile, size_t Top, BinaryReport &Report);

} // namespace zbrs

#endif // ZBRS_REPORT_HOTCODE_H
