//===- SourcePlaces.h - Lines of source for a report ----------------------===//

#ifndef ZBRS_REPORT_SOURCEPLACES_H
#define ZBRS_REPORT_SOURCEPLACES_H

#include "zbrs/Report/BinaryReport.h"

#include <span>

namespace zbrs {

/// Fills in the source places of \p Report from local files, and their text if
/// \p WithText. Returns an error if there is debug information that cannot be
/// read, or no source file can be.
Error addSourcePlaces(BinaryReport &Report,
                      std::span<const std::string> DebugDirectories,
                      bool WithText);

} // namespace zbrs

#endif // ZBRS_REPORT_SOURCEPLACES_H
