//===- TempName.cpp - Temporary names that tell who owns them -------------===//

#include "zbrs/Support/TempName.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/FileDescriptor.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <array>
#include <fcntl.h>
#include <filesystem>
#include <linux/magic.h>
#include <map>
#include <mutex>
#include <random>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace zbrs {

static std::string readBootTag() {
  std::string Tag(8, '0');
  FileDescriptor File(
      ::open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
  std::ignore = ::read(File.get(), Tag.data(), Tag.size());
  return Tag;
}

/// On other file systems, a directory may have locks on another machine.
static bool isLocalFileSystem(const FileDescriptor &Directory) {
  constexpr uint32_t ZfsMagic = 0x2fc12fc1;
  constexpr std::array<uint32_t, 7> Local{
      EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
      F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, ZfsMagic};
  struct statfs Disk;
  return ::fstatfs(Directory.get(), &Disk) == 0 &&
         llvm::is_contained(Local, uint32_t(Disk.f_type));
}

static struct flock describeLock(short Type, uint64_t Owner) {
  struct flock Lock = {};
  Lock.l_type = Type;
  Lock.l_start = off_t(Owner);
  Lock.l_len = 1;
  return Lock;
}

/// A claimed name ends in "-BOOT-OWNER-RANDOM", with 8, 12 and 8 hex digits.
static bool isAbandoned(const FileDescriptor &Directory, StringRef Name) {
  if (!Name.starts_with("zbrs-") && !Name.starts_with(".zbrs-"))
    return false;
  llvm::SmallVector<StringRef> Parts;
  Name.split(Parts, '-');
  uint64_t Owner = 0;
  if (Parts.size() < 5 || Parts.pop_back_val().size() != 8 ||
      Parts.back().size() != 12 ||
      Parts.pop_back_val().getAsInteger(16, Owner) || Parts.back().size() != 8)
    return false;
  struct stat Status;
  struct flock Lock = describeLock(F_WRLCK, Owner);
  return ::fstatat(Directory.get(), Name.str().c_str(), &Status,
                   AT_SYMLINK_NOFOLLOW) == 0 &&
         Status.st_uid == ::geteuid() &&
         (isLocalFileSystem(Directory) || Parts.back() == readBootTag()) &&
         ::fcntl(Directory.get(), F_OFD_GETLK, &Lock) == 0 &&
         Lock.l_type == F_UNLCK;
}

static void removeAbandoned(const FileDescriptor &Directory, StringRef Path) {
  std::error_code Code;
  for (llvm::sys::fs::directory_iterator Entry(Path, Code, false), End;
       !Code && Entry != End; Entry.increment(Code))
    if (isAbandoned(Directory, llvm::sys::path::filename(Entry->path())))
      TempPath Removed(Entry->path());
}

/// Returns whether this process holds the lock of \p Owner in \p Path.
static bool claimDirectory(const std::string &Path, uint64_t Owner) {
  // Each takes a descriptor, and a service may write to any number of them.
  constexpr size_t MaxDirectories = 32;
  static std::mutex Mutex;
  static std::map<std::pair<dev_t, ino_t>, FileDescriptor> Claimed;
  std::scoped_lock Guard(Mutex);
  FileDescriptor Directory(
      ::open(Path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat Status;
  if (!Directory || ::fstat(Directory.get(), &Status) != 0)
    return false;
  std::pair Key(Status.st_dev, Status.st_ino);
  if (Claimed.contains(Key))
    return true;
  struct flock Lock = describeLock(F_RDLCK, Owner);
  if (Claimed.size() == MaxDirectories ||
      ::fcntl(Directory.get(), F_OFD_SETLK, &Lock) != 0)
    return false;
  removeAbandoned(Directory, Path);
  Claimed.emplace(Key, std::move(Directory));
  return true;
}

std::string claimTempName(StringRef Directory, StringRef Prefix) {
  std::random_device Random;
  static const uint64_t Owner = uint64_t(Random()) << 16 ^ Random();
  static const std::string Claim =
      formatv("{0}-{1:x-12}-", readBootTag(), Owner);
  // No other process removes a name that lacks the claim.
  bool IsClaimed =
      claimDirectory(Directory.empty() ? "." : Directory.str(), Owner);
  return std::filesystem::path(Directory.str()) /
         formatv("{0}{1}{2:x-8}", Prefix, IsClaimed ? Claim : "", Random())
             .str();
}

std::string findTempDirectory() {
  llvm::SmallString<128> Path;
  llvm::sys::path::system_temp_directory(/*ErasedOnReboot=*/true, Path);
  return Path.empty() ? "/tmp" : std::string(Path);
}

Expected<TempPath> makeTempDirectory(StringRef Parent, StringRef Prefix) {
  std::error_code Code;
  std::string Path = std::filesystem::absolute(
      claimTempName(Parent, (Prefix + "-").str()), Code);
  if (Code || ::mkdir(Path.c_str(), S_IRWXU) != 0)
    return failErrno(Code ? Code.value() : errno,
                     "cannot make a temporary directory in '" + Parent + "'",
                     "set TMPDIR to a directory that you can write to");
  return TempPath(Path);
}

} // namespace zbrs
