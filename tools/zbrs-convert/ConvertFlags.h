//===- ConvertFlags.h - zbrs-convert's command line -----------------------===//

#ifndef ZBRS_TOOLS_ZBRS_CONVERT_CONVERTFLAGS_H
#define ZBRS_TOOLS_ZBRS_CONVERT_CONVERTFLAGS_H

#include "Convert.h"

namespace zbrs {

/// Returns nothing if it has answered --help or --version instead.
Expected<std::optional<ConvertOptions>> parseConvertFlags(int Argc,
                                                          char **Argv);

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_CONVERT_CONVERTFLAGS_H
