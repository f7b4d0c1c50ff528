//===- Yaml.h - BOLT's YAML format ----------------------------------------===//

#ifndef ZBRS_PROFILE_YAML_H
#define ZBRS_PROFILE_YAML_H

#include "zbrs/Profile/BlockProfile.h"
#include "zbrs/Support/LLVM.h"

namespace zbrs {

/// Writes everything in the profile's order. BOLT 19 knows all the keys but
/// 'extern', which is written only where there are ExternalEntries.
void writeYaml(const BlockProfile &Source, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_PROFILE_YAML_H
