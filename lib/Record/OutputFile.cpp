//===- OutputFile.cpp - The file or pipe that a recording goes to ---------===//

#include "zbrs/Record/OutputFile.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/Failure.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace zbrs {

namespace fs = std::filesystem;

bool isStandardOutput(StringRef Path) {
  struct stat Named;
  struct stat Output;
  return Path == "-" ||
         (::stat(Path.str().c_str(), &Named) == 0 &&
          ::fstat(STDOUT_FILENO, &Output) == 0 && !S_ISCHR(Named.st_mode) &&
          Named.st_dev == Output.st_dev && Named.st_ino == Output.st_ino);
}

static Error refuseTerminal(int Descriptor) {
  if (!::isatty(Descriptor))
    return Error::success();
  return failUsage("a recording cannot be written to a terminal",
                   "pipe it into '" + Setting::PipedInput +
                       "', or name a file with " + Setting::Output);
}

Error OutputFile::takeStandardOutput() {
  if (Error Err = refuseTerminal(STDOUT_FILENO))
    return Err;
  File = FileDescriptor(
      ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!File || ::dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    return failErrno(errno, "cannot record to standard output",
                     "keep standard output and standard error open");
  IsPipe = true;
  return Error::success();
}

Error OutputFile::moveEarlierFiles() {
  std::error_code Code;
  std::string Target =
      fs::is_symlink(Path, Code) ? fs::canonical(Path, Code).string() : Path;
  std::string Name = Target + ".old";
  std::string Aside = makeTemporaryName(Name);
  if (fs::is_regular_file(Name, Code) &&
      ::rename(Name.c_str(), Aside.c_str()) == 0)
    Older = Aside;
  Old = Name;
  if (::rename(Target.c_str(), Name.c_str()) != 0)
    return failErrno(errno,
                     "cannot keep the earlier recording as '" + Name + "'",
                     "name another file with " + Setting::Output);
  Created = Target;
  return Error::success();
}

Error OutputFile::open() {
  if (isStandardOutput(Path))
    return takeStandardOutput();
  std::error_code Code;
  fs::file_status Status = fs::status(Path, Code);
  if (fs::is_regular_file(Status))
    if (Error Err = moveEarlierFiles())
      return Err;
  File = FileDescriptor(::open(
      Path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0600));
  if (!File)
    return failErrno(errno, "cannot write '" + Path + "'",
                     "with " + Setting::Output +
                         ", name a file in a directory you can write to");
  if (!fs::exists(Status))
    Created = fs::canonical(Path, Code);
  IsPipe = ::lseek(File.get(), 0, SEEK_CUR) < 0;
  return refuseTerminal(File.get());
}

void OutputFile::keep() {
  IsKept = true;
  if (!Older.empty())
    ::unlink(Older.c_str());
}

OutputFile::~OutputFile() {
  if (IsKept)
    return;
  if (!Created.empty() && Old.empty())
    ::unlink(Created.c_str());
  else if (!Created.empty() && ::rename(Old.c_str(), Created.c_str()) != 0)
    return; // The next step would replace the file that could not move.
  if (!Older.empty())
    ::rename(Older.c_str(), Old.c_str());
}

} // namespace zbrs
