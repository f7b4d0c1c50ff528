//===- Paths.h - Sees that the outputs can be written ---------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_PATHS_H
#define ZBRS_LIB_OPTIMIZE_PATHS_H

#include "zbrs/Elf/ElfFile.h"
#include "zbrs/Optimize/Optimize.h"
#include "zbrs/Support/StagedFiles.h"

namespace zbrs {

/// Fails if an output cannot be written, or would replace an input or another
/// output. Makes the directories that the user has named.
Error preparePaths(const OptimizeOptions &Options);

/// Lets the loader find \p Output, a copy of \p Library, by the name that
/// programs ask for. The link is added to \p Outputs.
Error linkSoname(const ElfFile &Library, const std::string &Output,
                 StagedFiles &Outputs);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_PATHS_H
