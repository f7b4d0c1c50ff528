//===- FlagValues.h - Times, sizes and process ids in flags ---------------===//

#ifndef ZBRS_TOOLS_COMMON_FLAGVALUES_H
#define ZBRS_TOOLS_COMMON_FLAGVALUES_H

#include "zbrs/Support/LLVM.h"
#include "zbrs/Support/WallTime.h"

#include <chrono>
#include <optional>
#include <sys/types.h>
#include <vector>

namespace zbrs {

/// \p Flag is for messages.
Expected<std::chrono::milliseconds> parseTime(StringRef Text, StringRef Flag);
constexpr const char *SinceHelp =
    "leave out the recorder's counts files from before an age or a date, as in "
    "7d or 2027-01-31";
/// Returns nothing if \p Text is empty.
Expected<std::optional<WallTime>> parseSince(const std::string &Text);
/// Returns 0 if \p Text is malformed or out of range.
uint64_t parseSize(StringRef Text);
/// Each of \p Lists has ids with commas between.
Expected<std::vector<pid_t>> parsePids(const std::vector<std::string> &Lists,
                                       StringRef Flag);

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_FLAGVALUES_H
