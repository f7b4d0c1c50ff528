//===- AtomicOutput.cpp - Output that appears whole or not at all ---------===//

#include "zbrs/Support/AtomicOutput.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/FileDescriptor.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace zbrs {

namespace fs = llvm::sys::fs;
using Producer = llvm::function_ref<void(raw_ostream &)>;

static std::error_code writeTo(int Descriptor, Producer Write) {
  llvm::raw_fd_ostream OS(Descriptor, /*shouldClose=*/false);
  OS.SetBufferSize(1 << 20);
  Write(OS);
  OS.flush();
  std::error_code Code = OS.error();
  OS.clear_error(); // The stream aborts if it is destroyed with one.
  return Code;
}

static std::error_code writeInPlace(StringRef Path, Producer Write) {
  FileDescriptor File(::open(Path.str().c_str(), O_WRONLY | O_CLOEXEC));
  return File ? writeTo(File.get(), Write) : llvm::errnoAsErrorCode();
}

/// Unlike realpath(), this also follows a link to a file yet to be made.
static std::string followLinks(std::filesystem::path Path) {
  constexpr unsigned MaxLinks = 40;
  for (unsigned I = 0; I < MaxLinks; ++I) {
    std::error_code NotALink;
    std::filesystem::path Target = read_symlink(Path, NotALink);
    if (NotALink)
      break;
    Path = Path.parent_path() / Target;
  }
  return Path;
}

static std::error_code replace(const std::string &Path, Producer Write) {
  // TempFile would take a '%' in the directory's name for a placeholder.
  std::string Temporary = formatv("{0}.tmp{1}", Path, ::getpid());
  FileDescriptor File(
      ::open(Temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!File)
    return llvm::errnoAsErrorCode();

  std::error_code Code;
  if (llvm::ErrorOr<fs::perms> Earlier = fs::getPermissions(Path))
    Code = fs::setPermissions(File.get(), *Earlier);
  if (!Code)
    Code = writeTo(File.get(), Write);
  if (!Code)
    Code = fs::rename(Temporary, Path);
  if (Code)
    ::unlink(Temporary.c_str());
  return Code;
}

Error writeAtomically(StringRef Path, Producer Write) {
  std::error_code Code;
  if (Path == "-")
    Code = writeTo(STDOUT_FILENO, Write);
  else if (fs::exists(Path) && !fs::is_regular_file(Path))
    Code = writeInPlace(Path, Write);
  else
    Code = replace(followLinks(Path.str()), Write);
  if (!Code)
    return Error::success();
  return failErrno(Code.value(), "cannot write '" + Path + "'",
                   Code == std::errc::no_space_on_device
                       ? "free some space, or write to another disk"
                       : "name a file in a directory that you can write to");
}

} // namespace zbrs
