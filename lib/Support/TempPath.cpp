//===- TempPath.cpp - A file or a tree that goes with its scope -----------===//

#include "zbrs/Support/TempPath.h"

#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/TempName.h"

#include <array>
#include <atomic>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

namespace zbrs {

/// For removeAll(), which misses a path that found no free slot here.
static std::array<std::atomic<const char *>, 1024> LivingPaths;

static void replaceLivingPath(const char *From, const char *To) {
  for (std::atomic<const char *> &Slot : LivingPaths)
    if (const char *Held = From; Slot.compare_exchange_strong(Held, To))
      return;
}

/// Unlike std::filesystem::remove_all(), this allocates nothing.
static void removeTree(int Parent, const char *Name) {
  if (::unlinkat(Parent, Name, 0) == 0)
    return;
  FileDescriptor Directory(
      ::openat(Parent, Name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!Directory)
    return;
  alignas(dirent64) std::array<char, 2048> Buffer;
  for (ssize_t Size; (Size = ::getdents64(Directory.get(), Buffer.data(),
                                          Buffer.size())) > 0;)
    for (ssize_t Offset = 0; Offset < Size;) {
      const auto *Entry = reinterpret_cast<const dirent64 *>(&Buffer[Offset]);
      if (StringRef Child = Entry->d_name; Child != "." && Child != "..")
        removeTree(Directory.get(), Entry->d_name);
      Offset += Entry->d_reclen;
    }
  ::unlinkat(Parent, Name, AT_REMOVEDIR);
}

Expected<TempPath> TempPath::makeDirectory(StringRef Prefix) {
  return makeTempDirectory(findTempDirectory(), Prefix);
}

void TempPath::removeAll() {
  for (const char *Each : LivingPaths)
    if (Each)
      removeTree(AT_FDCWD, Each);
}

TempPath::TempPath(const std::string &Path)
    : Path(std::make_unique<std::string>(Path)) {
  replaceLivingPath(nullptr, this->Path->c_str());
}

TempPath::~TempPath() {
  if (!Path)
    return;
  removeTree(AT_FDCWD, Path->c_str());
  replaceLivingPath(Path->c_str(), nullptr);
}

} // namespace zbrs
