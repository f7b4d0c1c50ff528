//===- SourceNames.h - Names and lines as the programmer wrote them -------===//

#ifndef ZBRS_REPORT_SOURCENAMES_H
#define ZBRS_REPORT_SOURCENAMES_H

#include "zbrs/Report/BinaryReport.h"
#include "zbrs/Support/LLVM.h"

#include <span>

namespace zbrs {

/// Demangles a name in a profile, and keeps what BOLT added, such as "/2".
std::string readableName(StringRef Symbol);

/// Fills in the source places of \p Report from local files. Returns an error
/// if there is debug information that cannot be read.
Error addSourcePlaces(BinaryReport &Report,
                      std::span<const std::string> DebugDirectories);

} // namespace zbrs

#endif // ZBRS_REPORT_SOURCENAMES_H
