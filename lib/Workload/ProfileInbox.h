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

/// Sums the fdata files that instrumented processes write to a directory. They
/// may have changed user, so anyone who knows the directory's random name can
/// write there. Other users cannot list the directory or its parent.
class ProfileInbox {
public:
  Error open();
  /// The path prefix of the profiles, which must be secret from other users.
  std::string prefix() const { return Directory + "/process"; }
  /// A stand-in for prefix(), of equal length, that is safe in a command line.
  std::string placeholder() const;

  /// Reads each profile as soon as it is closed, since a reloaded library
  /// reuses the file name. Once \p IsOver is set, reads the remaining files.
  Error receive(const std::atomic<bool> &IsOver);

  uint64_t received() const { return Received; }
  /// Returns the namespace-local pids that wrote a profile since the last call.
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
