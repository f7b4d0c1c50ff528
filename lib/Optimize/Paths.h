//===- Paths.h - Checks that the outputs can be written -------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_PATHS_H
#define ZBRS_LIB_OPTIMIZE_PATHS_H

#include "zbrs/Optimize/Optimize.h"
#include "zbrs/Support/StagedFiles.h"

namespace zbrs {

/// Fails if an output cannot be written, or would replace another output, a
/// binary or one of \p Inputs. Makes the directories that the user has named.
Error preparePaths(const OptimizeOptions &Options,
                   std::vector<std::string> Inputs);

/// Adds to \p Outputs a symlink from the soname of \p Library to \p Output, its
/// optimised copy, so that the dynamic loader finds the copy.
Error linkSoname(const ElfFile &Library, const std::string &Output,
                 StagedFiles &Outputs);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_PATHS_H
