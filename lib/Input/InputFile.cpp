//===- InputFile.cpp - A file that the user names as input ----------------===//

#include "zbrs/Input/InputFile.h"

#include "zbrs/Support/Failure.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {

Error InputFile::spool() {
  namespace fs = llvm::sys::fs;
  if (Name != "-" && fs::get_file_type(Name) != fs::file_type::fifo_file)
    return Error::success();
  std::error_code Code = openUnlinked(Copy);
  if (!Code)
    Code = fs::copy_file(Name == "-" ? "/dev/stdin" : Name, Copy.get());
  if (Code)
    return failErrno(Code.value(),
                     "cannot copy '" + Name + "' to a temporary file",
                     "save it as a file, or set TMPDIR");
  Path = Copy.path();
  Kind = identifyFile(Path);
  return Error::success();
}

Expected<AnyProfile> InputFile::readProfile() const {
  Expected<LineReader> Lines = LineReader::open(Path);
  Expected<AnyProfile> Read =
      Lines ? zbrs::readProfile(*Lines) : Lines.takeError();
  if (!Read)
    return locate(Name, Read.takeError());
  return Read;
}

std::string describe(std::span<const InputFile> Files) {
  if (Files.size() == 1)
    return Files.front().name();
  return formatv("{0} and {1} more", Files.front().name(), Files.size() - 1);
}

} // namespace zbrs
