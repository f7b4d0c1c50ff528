//===- ProfileFile.cpp - Read a profile of either format ------------------===//

#include "zbrs/Profile/ProfileFile.h"

#include "zbrs/Profile/FdataReader.h"
#include "zbrs/Profile/YamlReader.h"
#include "zbrs/Support/Failure.h"

namespace zbrs {

static bool isFiller(StringRef Line) {
  return Line.trim().empty() || Line.starts_with("#");
}

std::optional<ProfileSyntax> identifyProfile(StringRef Start) {
  Start.consume_front("\xEF\xBB\xBF");
  StringRef Line;
  while (isFiller(Line) && !Start.empty())
    std::tie(Line, Start) = Start.split('\n');
  Line = Line.trim();
  if (Line == "---" || Line == "header:")
    return ProfileSyntax::Yaml;
  if (startsFdata(Line))
    return ProfileSyntax::Fdata;
  return std::nullopt;
}

Expected<std::optional<ProfileSyntax>> identifyProfile(LineReader &Lines) {
  while (true) {
    Expected<std::optional<StringRef>> Line = Lines.next();
    if (!Line)
      return Line.takeError();
    if (!*Line)
      return std::nullopt;
    if (!isFiller(**Line)) {
      Lines.putBack();
      return identifyProfile(**Line);
    }
  }
}

Expected<AnyProfile> readProfile(LineReader &Lines) {
  Expected<std::optional<ProfileSyntax>> Syntax = identifyProfile(Lines);
  if (!Syntax)
    return Syntax.takeError();
  if (*Syntax == ProfileSyntax::Yaml)
    return readYaml(Lines);
  // For a file of neither format, this says what is wrong with its first line.
  return readFdata(Lines);
}

Expected<AnyProfile> readProfile(StringRef Path) {
  Expected<LineReader> Lines = LineReader::open(Path);
  if (!Lines)
    return locate(Path, Lines.takeError());
  Expected<AnyProfile> Result = readProfile(*Lines);
  if (!Result)
    return locate(Path, Result.takeError());
  return Result;
}

} // namespace zbrs
