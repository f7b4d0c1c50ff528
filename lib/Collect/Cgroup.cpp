//===- Cgroup.cpp - The tasks of a service or a container -----------------===//

#include "zbrs/Collect/Cgroup.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <deque>
#include <fcntl.h>
#include <filesystem>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace zbrs {

/// Returns the version of the cgroup file system at \p Path, or 0.
static unsigned readCgroupVersion(StringRef Path) {
  struct statfs System;
  if (::statfs(Path.str().c_str(), &System) != 0)
    return 0;
  return System.f_type == CGROUP2_SUPER_MAGIC
             ? 2
             : System.f_type == CGROUP_SUPER_MAGIC;
}

static bool isInCgroupFileSystem(StringRef Path) {
  for (; !Path.empty(); Path = llvm::sys::path::parent_path(Path))
    if (readCgroupVersion(Path))
      return true;
  return false;
}

/// Calls \p Visit for \p Root and the cgroups below it, the shallowest first,
/// until it returns false.
static void walkCgroups(const std::string &Root,
                        llvm::function_ref<bool(const std::string &)> Visit) {
  for (std::deque Queue{Root}; !Queue.empty() && Visit(Queue.front());
       Queue.pop_front()) {
    // A directory with two links has no subdirectory, and need not be listed.
    struct stat Status;
    if (::stat(Queue.front().c_str(), &Status) != 0 || Status.st_nlink == 2)
      continue;
    std::error_code Gone;
    for (std::filesystem::directory_iterator Entry(Queue.front(), Gone), End;
         !Gone && Entry != End; Entry.increment(Gone))
      if (std::error_code Unknown; Entry->is_directory(Unknown))
        Queue.push_back(Entry->path());
  }
}

std::optional<Cgroup> Cgroup::open(const std::string &Path) {
  Cgroup Opened;
  Opened.Path = Path;
  Opened.Directory =
      FileDescriptor(::open(Path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  Opened.ThreadsFile =
      readCgroupVersion(Path) == 1 ? "tasks" : "cgroup.threads";
  return Opened.Directory ? std::optional(std::move(Opened)) : std::nullopt;
}

Expected<std::optional<Cgroup>> Cgroup::find(StringRef Name) {
  std::string Path = Name.str();
  if (!Name.starts_with("/") || !isInCgroupFileSystem(Name)) {
    // systemd mounts version 2 at the second place where version 1 is in use.
    std::array<std::string, 2> Roots{"/sys/fs/cgroup",
                                     "/sys/fs/cgroup/unified"};
    auto *Root = std::ranges::find(Roots, 2, readCgroupVersion);
    if (Root == Roots.end() || Name.starts_with("/sys/"))
      return fail(
          formatv("cannot look for the cgroup '{0}': {1}", Name,
                  Root == Roots.end()
                      ? "no cgroup2 file system is at /sys/fs/cgroup"
                      : "the path is in no cgroup file system"),
          "give " + Setting::Cgroup +
              " a directory in one that 'findmnt -t cgroup2,cgroup' lists");
    Path = *Root + "/" + Name.ltrim('/').str();
    if (!Name.contains('/'))
      walkCgroups(*Root, [&](const std::string &Each) {
        StringRef Last = llvm::sys::path::filename(Each);
        if (Each == *Root || !Last.consume_front(Name) ||
            !(Last.empty() || Last == ".service"))
          return true;
        Path = Each;
        return false;
      });
  }
  if (std::optional<Cgroup> Found = open(Path))
    return Found;
  if (errno == ENOENT || errno == ENODEV)
    return std::nullopt;
  return failErrno(errno, "cannot open the cgroup '" + Path + "'",
                   "name a directory that this user may read");
}

bool Cgroup::isGone() const {
  return ::faccessat(Directory.get(), "cgroup.procs", F_OK, 0) != 0;
}

std::vector<pid_t> Cgroup::list(StringRef File) const {
  std::vector<pid_t> Ids;
  walkCgroups(Path, [&](const std::string &Each) {
    if (auto Text = llvm::MemoryBuffer::getFileAsStream(Each + "/" + File))
      for (StringRef Line : llvm::split((*Text)->getBuffer(), '\n'))
        if (pid_t Id; llvm::to_integer(Line, Id, 10) && Id)
          Ids.push_back(Id);
    return true;
  });
  llvm::sort(Ids);
  Ids.erase(llvm::unique(Ids), Ids.end());
  return Ids;
}

} // namespace zbrs
