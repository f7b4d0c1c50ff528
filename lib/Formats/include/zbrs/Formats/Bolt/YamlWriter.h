//===- YamlWriter.h - BOLT's YAML format ----------------------------------===//

#ifndef ZBRS_FORMATS_BOLT_YAMLWRITER_H
#define ZBRS_FORMATS_BOLT_YAMLWRITER_H

#include "zbrs/Formats/Bolt/YamlProfile.h"
#include "zbrs/Support/LLVM.h"

namespace zbrs {

/// Writes everything in the profile's order. BOLT 19 knows all the keys but
/// 'extern', which is written only where there are ExternalEntries.
void writeYaml(const YamlProfile &Source, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_YAMLWRITER_H
