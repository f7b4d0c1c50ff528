//===- YamlReader.h - Read BOLT's YAML format -----------------------------===//
//
// A key that YamlProfile has no place for is an error, so nothing is dropped
// unseen. Errors name the line, and leave it to the caller to name the file.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FORMATS_BOLT_YAMLREADER_H
#define ZBRS_FORMATS_BOLT_YAMLREADER_H

#include "zbrs/Formats/Bolt/YamlProfile.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace zbrs {

/// Fills in all of \p Header but its functions, which go to \p Take one at a
/// time. An error of \p Take ends the read, and gains the function's line.
Error readYaml(LineReader &Lines, YamlProfile &Header,
               llvm::function_ref<Error(YamlFunction)> Take);

Expected<YamlProfile> readYaml(LineReader &Lines);

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_YAMLREADER_H
