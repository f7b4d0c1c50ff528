//===- CountsDirectory.cpp - Where the continuous recorder keeps its files ===//

#include "CountsDirectory.h"

#include "zbrs/Counts/CountsFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace zbrs {

namespace fs = llvm::sys::fs;

static Error makePrivateDirectory(const std::string &Path) {
  if (std::error_code Code =
          fs::create_directories(Path, /*IgnoreExisting=*/true, fs::owner_all))
    return failErrno(Code.value(), "cannot create '" + Path + "'",
                     "give " + Setting::OutputDirectory +
                         " a place that you may write to");
  return Error::success();
}

Error CountsDirectory::open() {
  const std::string &Path = Options.Directory;
  if (Error Err = makePrivateDirectory(Path))
    return Err;
  FileDescriptor Opened(
      ::open(Path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!Opened || ::access(Path.c_str(), W_OK) != 0)
    return failErrno(errno, "cannot write to '" + Path + "'",
                     "give " + Setting::OutputDirectory +
                         " a directory that you may write to");
  if (::flock(Opened.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail("another recorder is writing to '" + Path + "'",
                "stop that one, or give each its own " +
                    Setting::OutputDirectory);
  Lock = std::move(Opened);
  return Error::success();
}

/// The names sort by time, and those of many hosts can share a directory.
static std::string nameCountsFile(const RecordingId &Id,
                                  const RecordingOrigin &Origin) {
  std::string Host = Origin.Host;
  std::ranges::replace_if(
      Host, [](char C) { return !llvm::isAlnum(C) && C != '.'; }, '-');
  return formatv(
      "{0:%Y%m%dT%H%M%SZ}-{1}-{2}.zbrs", Origin.End, Host,
      llvm::toHex(llvm::ArrayRef(Id).take_front(4), /*LowerCase=*/true));
}

Expected<std::string> CountsDirectory::write(const CountSet &Counts) {
  const auto &[Id, Origin] = *std::ranges::max_element(
      Counts.Origins, {}, [](const auto &Each) { return Each.second.End; });
  std::string Path = Options.Directory + "/" + nameCountsFile(Id, Origin);
  // The user may have removed the directory, or moved it away.
  if (!fs::equivalent(Lock.path(), Options.Directory))
    if (Error Err = open())
      return Err;
  if (Error Err = writeCountsFile(Counts, Path, Readers::Owner))
    return Err;
  return Path;
}

bool CountsDirectory::hasBinary(const BuildId &Id) const {
  return fs::exists(pathOf(Id));
}

Error CountsDirectory::keepBinary(const BuildId &Id,
                                  const FileDescriptor &Source) const {
  if (::utimensat(AT_FDCWD, pathOf(Id).c_str(), /*Now*/ nullptr, 0) == 0 ||
      !Source)
    return Error::success();
  if (uint64_t Size = 0;
      !fs::file_size(Source.path(), Size) && Size > Options.KeepSize / 2)
    return fail(
        formatv("with {0:N} bytes, it would take over half of the directory",
                Size),
        "raise " + Setting::KeepSize + ", or keep that build yourself");
  if (Error Err = makePrivateDirectory(binariesPath()))
    return Err;
  auto Copy = [&](raw_ostream &OS) -> Error {
    std::vector<char> Buffer(1 << 16);
    for (uint64_t Offset = 0;;) {
      Expected<size_t> Size =
          fs::readNativeFileSlice(Source.get(), Buffer, Offset);
      if (!Size || !*Size)
        return Size.takeError();
      OS.write(Buffer.data(), *Size);
      Offset += *Size;
    }
  };
  return writeAtomically(pathOf(Id), Copy, Durability::Synced, Readers::Owner);
}

namespace {

struct KeptFile {
  llvm::sys::TimePoint<> Time;
  std::string Path;
  uint64_t Size;
};

} // namespace

/// Returns the files in \p Directory whose names match, the oldest first.
static std::vector<KeptFile> listKeptFiles(const std::string &Directory,
                                           const llvm::Regex &Name) {
  std::vector<KeptFile> Files;
  std::error_code Gone;
  for (fs::directory_iterator Entry(Directory, Gone, /*follow_symlinks=*/false),
       End;
       !Gone && Entry != End; Entry.increment(Gone))
    if (Name.match(llvm::sys::path::filename(Entry->path())))
      if (auto Status = Entry->status(); Status && is_regular_file(*Status))
        Files.push_back({Status->getLastModificationTime(), Entry->path(),
                         Status->getSize()});
  std::ranges::sort(Files, {}, &KeptFile::Time);
  return Files;
}

static std::vector<KeptFile> listCountsFiles(const std::string &Directory) {
  return listKeptFiles(
      Directory, llvm::Regex(R"(^[0-9]{8}T[0-9]{6}Z-.*-[0-9a-f]{8}\.zbrs$)"));
}

Error CountsDirectory::checkKind(bool HasIpSamples) const {
  std::vector<KeptFile> Files = listCountsFiles(Options.Directory);
  if (Files.empty())
    return Error::success();
  auto Counts = llvm::expectedToStdOptional(readCountsAt(Files.back().Path));
  if (!Counts || Counts->HasIpSamples == HasIpSamples)
    return Error::success();
  return fail("IP samples and branches cannot be added up, and '" +
                  Options.Directory + "' holds the other kind",
              "give " + Setting::OutputDirectory +
                  " another directory, or go back to the earlier " +
                  Setting::Source);
}

CountsDirectory::Contents CountsDirectory::prune() const {
  std::vector<KeptFile> Files = listCountsFiles(Options.Directory);
  Contents Left;
  std::string Newest;
  if (!Files.empty()) {
    Newest = Files.back().Path;
    Left.LastWrite =
        llvm::sys::toUtcTime(llvm::sys::toTimeT(Files.back().Time));
  }
  llvm::append_range(
      Files, listKeptFiles(binariesPath(), llvm::Regex("^([0-9a-f]{2})+$")));
  std::ranges::stable_sort(Files, {}, &KeptFile::Time);
  for (const KeptFile &File : Files)
    Left.Size += File.Size;
  for (const KeptFile &File : Files) {
    auto Age = std::chrono::floor<std::chrono::milliseconds>(
        std::chrono::system_clock::now() - File.Time);
    if ((Age > Options.KeepAge ||
         (Left.Size > Options.KeepSize && File.Path != Newest)) &&
        !fs::remove(File.Path))
      Left.Size -= File.Size;
  }
  return Left;
}

} // namespace zbrs
