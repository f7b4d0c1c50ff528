//===- ProfileFile.h - Read a profile of either format --------------------===//

#ifndef ZBRS_FORMATS_BOLT_PROFILEFILE_H
#define ZBRS_FORMATS_BOLT_PROFILEFILE_H

#include "zbrs/Formats/Bolt/FdataProfile.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"
#include "zbrs/Support/LineReader.h"

#include <variant>

namespace zbrs {

using AnyProfile = std::variant<FdataProfile, YamlProfile>;

/// Errors name the line.
Expected<AnyProfile> readProfile(LineReader &Lines);

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_PROFILEFILE_H
