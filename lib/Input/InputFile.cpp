//===- InputFile.cpp - A file that the user names as input ----------------===//

#include "zbrs/Input/InputFile.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/Failure.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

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
  auto Read = [&]() -> Expected<AnyProfile> {
    Expected<LineReader> Lines = LineReader::open(Path);
    if (!Lines)
      return Lines.takeError();
    if (Kind == InputKind::Yaml)
      return readYaml(*Lines);
    // For a file of neither format, this says what is wrong with its first
    // line.
    return readFdata(*Lines);
  }();
  if (!Read)
    return locate(Name, Read.takeError());
  return Read;
}

/// 'perf record --threads' writes a directory that is one recording.
static bool holdsInputs(const std::string &Path) {
  return llvm::sys::fs::is_directory(Path) &&
         !(identifyFile(Path + "/data") == InputKind::PerfData &&
           llvm::sys::fs::exists(Path + "/data.0") &&
           identifyFile(Path + "/data.0") != InputKind::PerfData);
}

static bool mayBeInput(StringRef Path) {
  StringRef Name = llvm::sys::path::filename(Path);
  // rsync calls a file ".NAME.XXXXXX" until it has all of it.
  bool IsInTransit = Name.starts_with(".") && Name.contains(".zbrs.");
  return !IsInTransit && !isTemporaryName(Path) &&
         !Name.ends_with(StatusFileSuffix);
}

/// \p Seen has the files to pass over, since links may lead to one again.
static Error listDirectory(const std::string &Directory,
                           std::set<llvm::sys::fs::UniqueID> &Seen,
                           std::vector<InputFile> &Files) {
  std::set<std::string> Entries;
  std::error_code Code;
  for (llvm::sys::fs::directory_iterator Entry(Directory, Code), End;
       !Code && Entry != End; Entry.increment(Code))
    if (mayBeInput(Entry->path()))
      Entries.insert(Entry->path());
  if (Code)
    return failErrno(Code.value(), Directory + ": cannot list",
                     "name a directory that you can read");
  for (const std::string &Path : Entries) {
    llvm::sys::fs::file_status Status;
    if (std::error_code Code = status(Path, Status))
      return failErrno(Code.value(), Path + ": cannot open",
                       "mend it, or move it out of the directory");
    if (!Seen.insert(Status.getUniqueID()).second)
      continue;
    if (holdsInputs(Path)) {
      if (Error Err = listDirectory(Path, Seen, Files))
        return Err;
    } else if (is_regular_file(Status) || is_directory(Status)) {
      Files.emplace_back(Path).IsListed = true;
    }
  }
  return Error::success();
}

Expected<std::vector<InputFile>> listInputs(llvm::ArrayRef<std::string> Paths,
                                            EmptyDirectory IfEmpty,
                                            StringRef Excluded) {
  std::vector<InputFile> Files;
  for (const std::string &Path : Paths) {
    if (!holdsInputs(Path)) {
      Files.emplace_back(Path);
      continue;
    }
    std::set<llvm::sys::fs::UniqueID> Seen;
    for (StringRef Skipped : {StringRef(Path), Excluded})
      if (llvm::sys::fs::UniqueID Id; !llvm::sys::fs::getUniqueID(Skipped, Id))
        Seen.insert(Id);
    size_t Earlier = Files.size();
    if (Error Err = listDirectory(Path, Seen, Files))
      return Err;
    if (Files.size() == Earlier && IfEmpty == EmptyDirectory::Refused)
      return fail(FailureKind::NotSampled,
                  Path + ": there is no recording or profile in the directory",
                  "put the recordings or profiles there, or leave it out");
  }
  return Files;
}

std::string describe(std::span<const InputFile> Files) {
  if (Files.size() == 1)
    return Files.front().name();
  return formatv("{0} and {1} more", Files.front().name(), Files.size() - 1);
}

} // namespace zbrs
