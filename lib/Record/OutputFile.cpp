//===- OutputFile.cpp - The file that a recording goes to -----------------===//

#include "zbrs/Record/OutputFile.h"

#include "zbrs/Support/Failure.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace zbrs {

namespace fs = std::filesystem;

static Error keepAsOld(const fs::path &Path) {
  std::string Old = Path.string() + ".old";
  if (::rename(Path.c_str(), Old.c_str()) == 0)
    return Error::success();
  return failErrno(errno, "cannot keep the earlier recording as '" + Old + "'",
                   "name another file with -o");
}

static Error cannotSeek(StringRef Path) {
  return fail("cannot record to '" + Path + "': it is a stream",
              "name a regular file with -o");
}

Expected<FileDescriptor> createRecordingFile(StringRef Path) {
  std::error_code Code;
  fs::path Target = Path.str();
  fs::file_status Status = fs::status(Target, Code);
  if (Path == "-" || fs::is_fifo(Status))
    return cannotSeek(Path);
  if (fs::is_regular_file(Status)) {
    if (fs::is_symlink(Target, Code))
      Target = fs::canonical(Target, Code);
    if (Error Err = keepAsOld(Target))
      return Err;
  }

  FileDescriptor File(
      ::open(Target.c_str(),
             O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0600));
  if (!File)
    return failErrno(errno, "cannot write '" + Path + "'",
                     "with -o, name a file in a directory you can write to");
  if (::lseek(File.get(), 0, SEEK_CUR) < 0)
    return cannotSeek(Path);
  return File;
}

} // namespace zbrs
