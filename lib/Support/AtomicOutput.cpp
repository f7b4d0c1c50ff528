//===- AtomicOutput.cpp - Output that appears whole or not at all ---------===//
//
// The file has no name while it is written, so no death can leave a part of it.
// It has a temporary name for the moment before the rename, or throughout on a
// file system that lacks O_TMPFILE.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Support/AtomicOutput.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/TempName.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace zbrs {

namespace fs = llvm::sys::fs;
using Producer = llvm::function_ref<Error(raw_ostream &)>;

constexpr StringRef TemporaryPrefix = ".zbrs-tmp-";

std::string makeTemporaryName(StringRef Path) {
  return claimTempName(llvm::sys::path::parent_path(Path), TemporaryPrefix);
}

bool isTemporaryName(StringRef Path) {
  return llvm::sys::path::filename(Path).starts_with(TemporaryPrefix);
}

static Error failToWrite(StringRef Path, int Code = errno) {
  return failErrno(Code, "cannot write '" + Path + "'",
                   Code == ENOSPC
                       ? "free some space, or write to another disk"
                       : "name a file in a directory that you can write to");
}

static Error writeTo(int Descriptor, StringRef Path, Producer Write) {
  llvm::raw_fd_ostream OS(Descriptor, /*shouldClose=*/false);
  OS.SetBufferSize(64 << 10);
  Error Err = Write(OS);
  OS.flush();
  std::error_code Code = OS.error();
  OS.clear_error(); // The stream aborts if it is destroyed with one.
  if (Err || !Code)
    return Err;
  return failToWrite(Path, Code.value());
}

std::string followLinks(StringRef Start) {
  std::filesystem::path Path = Start.str();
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

Error writeReplacement(StringRef Path, const std::string &Temporary,
                       Producer Write, Durability Mode, Readers Allowed) {
  constexpr int Flags = O_WRONLY | O_CLOEXEC;
  FileDescriptor File(
      ::open((std::filesystem::path(Temporary).parent_path() / ".").c_str(),
             Flags | O_TMPFILE, mode_t(Allowed)));
  std::string Nameless = formatv("/proc/self/fd/{0}", File.get());
  bool HasName = !fs::exists(Nameless);
  if (HasName)
    File = FileDescriptor(
        ::open(Temporary.c_str(), Flags | O_CREAT | O_EXCL, mode_t(Allowed)));
  if (!File)
    return failToWrite(Path);

  llvm::ErrorOr<fs::perms> Earlier = fs::getPermissions(Path);
  if (Earlier && fs::setPermissions(File.get(), *Earlier))
    return failToWrite(Path);
  if (Error Err = writeTo(File.get(), Path, Write))
    return Err;
  if ((Mode == Durability::Synced && ::fsync(File.get()) != 0) ||
      (!HasName && ::linkat(AT_FDCWD, Nameless.c_str(), AT_FDCWD,
                            Temporary.c_str(), AT_SYMLINK_FOLLOW) != 0))
    return failToWrite(Path);
  return Error::success();
}

Error writeAtomically(StringRef Path, Producer Write, Durability Mode,
                      Readers Allowed) {
  if (Path == "-")
    return writeTo(STDOUT_FILENO, Path, Write);
  if (fs::exists(Path) && !fs::is_regular_file(Path)) {
    FileDescriptor File(::open(Path.str().c_str(), O_WRONLY | O_CLOEXEC));
    return File ? writeTo(File.get(), Path, Write) : failToWrite(Path);
  }
  std::string Target = followLinks(Path);
  TempPath Temporary(makeTemporaryName(Target));
  if (Error Err =
          writeReplacement(Path, Temporary.path(), Write, Mode, Allowed))
    return Err;
  if (::rename(Temporary.path().c_str(), Target.c_str()) != 0)
    return failToWrite(Path);
  return Error::success();
}

Error writeAtomically(StringRef Path, StringRef Contents, Durability Mode,
                      Readers Allowed) {
  auto Write = [&](raw_ostream &OS) {
    OS << Contents;
    return Error::success();
  };
  return writeAtomically(Path, Write, Mode, Allowed);
}

bool isSameFile(const std::string &Left, const std::string &Right) {
  auto Resolve = [](const std::string &Path) {
    std::error_code Code;
    auto Full = weakly_canonical(std::filesystem::absolute(Path, Code), Code);
    return Code ? Path : Full.string();
  };
  return llvm::sys::fs::equivalent(Left, Right) ||
         Resolve(Left) == Resolve(Right);
}

Error discardOutput(StringRef Path) {
  namespace fs = llvm::sys::fs;
  if (Path.empty() || Path == "-" ||
      (fs::exists(Path) && !fs::is_regular_file(Path)))
    return Error::success();
  std::string File = followLinks(Path);
  std::string Directory = llvm::sys::path::parent_path(File).str();
  if (::access(Directory.empty() ? "." : Directory.c_str(), W_OK) != 0 ||
      (::unlink(File.c_str()) != 0 && errno != ENOENT))
    return failErrno(errno, "cannot write '" + Path + "'",
                     "name a file in a directory that you can write to");
  return Error::success();
}

Error checkNotOverwritten(Setting Flag, const std::string &Output,
                          llvm::ArrayRef<std::string> Others) {
  for (const std::string &Other : Others)
    if (!Output.empty() && Output != "-" && isSameFile(Output, Other))
      return failUsage(formatv("{0} would overwrite '{1}'", Flag, Other),
                       formatv("give {0} another name", Flag));
  return Error::success();
}

} // namespace zbrs
