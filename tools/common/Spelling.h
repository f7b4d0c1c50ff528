//===- Spelling.h - The flag for each setting -----------------------------===//

#ifndef ZBRS_TOOLS_COMMON_SPELLING_H
#define ZBRS_TOOLS_COMMON_SPELLING_H

#include "zbrs/Support/Setting.h"

namespace zbrs {

/// Returns the flag, with the name of a tool that has it if \p Tool does not.
std::string spellSetting(Setting Which, StringRef Tool);

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_SPELLING_H
