//===- StableName.h - What stays of a name from build to build ------------===//

#ifndef ZBRS_LIB_STALE_STABLENAME_H
#define ZBRS_LIB_STALE_STABLENAME_H

#include "zbrs/Support/LLVM.h"

#include <string>

namespace zbrs {

/// Returns \p Name without the hashes and numbers that compilers and BOLT add.
std::string stableName(StringRef Name);

/// Returns stableName() without a C++ function's parameters and template
/// arguments.
std::string looseName(StringRef Name);

} // namespace zbrs

#endif // ZBRS_LIB_STALE_STABLENAME_H
