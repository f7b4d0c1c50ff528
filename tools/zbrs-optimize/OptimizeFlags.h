//===- OptimizeFlags.h - The command line of zbrs-optimize ----------------===//

#ifndef ZBRS_TOOLS_ZBRS_OPTIMIZE_OPTIMIZEFLAGS_H
#define ZBRS_TOOLS_ZBRS_OPTIMIZE_OPTIMIZEFLAGS_H

#include "zbrs/Optimize/Optimize.h"

namespace zbrs {

constexpr StringRef Tool = "zbrs-optimize";

/// Returns nothing if it has answered --help or --version.
Expected<std::optional<OptimizeOptions>> parseFlags(int Argc, char **Argv);

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_OPTIMIZE_OPTIMIZEFLAGS_H
