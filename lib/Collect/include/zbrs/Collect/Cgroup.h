//===- Cgroup.h - The tasks of a service or a container -------------------===//

#ifndef ZBRS_COLLECT_CGROUP_H
#define ZBRS_COLLECT_CGROUP_H

#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/LLVM.h"

#include <optional>
#include <sys/types.h>
#include <vector>

namespace zbrs {

/// A control group, with all those below it. systemd removes a unit's when the
/// unit stops, and the one that it makes at the next start is another.
class Cgroup {
public:
  /// \p Name is a directory of a cgroup file system; a path as in
  /// /proc/PID/cgroup; or one word, which is sought at any depth, also with
  /// ".service". Returns nothing while there is no such cgroup, and fails if
  /// there can never be one.
  static Expected<std::optional<Cgroup>> find(StringRef Name);

  const std::string &path() const { return Path; }
  int descriptor() const { return Directory.get(); }
  bool isGone() const;

  // These leave out the tasks that this PID namespace does not show.
  std::vector<pid_t> listProcesses() const { return list("cgroup.procs"); }
  std::vector<pid_t> listThreads() const { return list(ThreadsFile); }

private:
  static std::optional<Cgroup> open(const std::string &Path);
  std::vector<pid_t> list(StringRef File) const;

  std::string Path;
  FileDescriptor Directory;
  StringRef ThreadsFile;
};

} // namespace zbrs

#endif // ZBRS_COLLECT_CGROUP_H
