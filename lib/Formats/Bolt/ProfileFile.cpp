//===- ProfileFile.cpp - Read a profile of either format ------------------===//

#include "zbrs/Formats/Bolt/ProfileFile.h"

#include "zbrs/Formats/Bolt/FdataReader.h"
#include "zbrs/Formats/Bolt/YamlReader.h"
#include "zbrs/Support/InputKind.h"

namespace zbrs {

Expected<AnyProfile> readProfile(LineReader &Lines) {
  Expected<InputKind> Kind = identifyInput(Lines);
  if (!Kind)
    return Kind.takeError();
  if (*Kind == InputKind::Yaml)
    return readYaml(Lines);
  // For a file of neither format, this says what is wrong with its first line.
  return readFdata(Lines);
}

} // namespace zbrs
