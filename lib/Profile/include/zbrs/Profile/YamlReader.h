//===- YamlReader.h - Read BOLT's YAML format -----------------------------===//
//
// A key that BlockProfile has no place for is an error, so nothing is dropped
// unseen. Errors name the line, and leave it to the caller to name the file.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PROFILE_YAMLREADER_H
#define ZBRS_PROFILE_YAMLREADER_H

#include "zbrs/Profile/BlockProfile.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace zbrs {

/// Fills in all of \p Header but its functions, which go to \p Take one at a
/// time. An error of \p Take ends the read, and gains the function's line.
Error readYaml(LineReader &Lines, BlockProfile &Header,
               llvm::function_ref<Error(FunctionCounts)> Take);

Expected<BlockProfile> readYaml(LineReader &Lines);

} // namespace zbrs

#endif // ZBRS_PROFILE_YAMLREADER_H
