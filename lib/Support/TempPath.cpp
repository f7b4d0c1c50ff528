//===- TempPath.cpp - A file or a tree that goes with its scope -----------===//

#include "zbrs/Support/TempPath.h"

#include "zbrs/Support/Failure.h"

#include <cstdlib>
#include <filesystem>

namespace zbrs {

Expected<TempPath> TempPath::makeDirectory(StringRef Prefix) {
  std::error_code Code;
  std::filesystem::path Parent = std::filesystem::temp_directory_path(Code);
  std::string Path = absolute(Parent / (Prefix + "-XXXXXX").str(), Code);
  if (!::mkdtemp(Path.data()))
    return failErrno(errno, "cannot make a temporary directory",
                     "set TMPDIR to a place that you can write to");
  return TempPath(Path);
}

TempPath::~TempPath() {
  std::error_code Ignored;
  std::filesystem::remove_all(Path, Ignored);
}

} // namespace zbrs
