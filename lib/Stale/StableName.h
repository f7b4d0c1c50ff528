//===- StableName.h - What stays of a name from build to build ------------===//

#ifndef ZBRS_LIB_STALE_STABLENAME_H
#define ZBRS_LIB_STALE_STABLENAME_H

#include "zbrs/Support/LLVM.h"

#include <string>

namespace zbrs {

/// Leaves out the hashes and numbers that compilers and BOLT add to \p Name.
std::string stableName(StringRef Name);

/// Also leaves out the parameters and template arguments of a C++ function.
std::string looseName(StringRef Name);

} // namespace zbrs

#endif // ZBRS_LIB_STALE_STABLENAME_H
