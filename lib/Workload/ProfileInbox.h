//===- ProfileInbox.h - Adds up profiles as they are written --------------===//

#ifndef ZBRS_LIB_WORKLOAD_PROFILEINBOX_H
#define ZBRS_LIB_WORKLOAD_PROFILEINBOX_H

#include "zbrs/Formats/Bolt/FdataSum.h"
#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/TempPath.h"

#include <atomic>
#include <optional>
#include <set>

namespace zbrs {

/// Adds up the profiles that appear in a directory. A process may have changed
/// its user, so any user can write there who knows the directory's random name.
/// No other user can list it, or its parent.
class ProfileInbox {
public:
  Error open();
  /// How the path of a profile starts. Other users must not learn this.
  std::string prefix() const { return Directory + "/process"; }
  /// A path as long as prefix(), which may appear in a command line.
  std::string placeholder() const;

  /// Takes each as soon as it is closed, since a library that is loaded again
  /// writes to the same name. After \p IsOver, takes the rest.
  Error receive(const std::atomic<bool> &IsOver);

  uint64_t received() const { return Received; }
  /// The processes that have written since the last call, by their own pids.
  std::set<pid_t> takeWriters() { return std::exchange(Writers, {}); }
  FdataProfile sum() && { return FdataProfile(std::move(Sum).take()); }

private:
  Error take(const std::string &Path);
  Error takeClosed();

  std::optional<TempPath> Parent;
  std::string Directory;
  std::set<pid_t> Writers;
  FileDescriptor Watch;
  FdataSum Sum;
  uint64_t Received = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_PROFILEINBOX_H
