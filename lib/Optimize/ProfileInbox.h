//===- ProfileInbox.h - Adds up profiles as they are written --------------===//

#ifndef ZBRS_LIB_OPTIMIZE_PROFILEINBOX_H
#define ZBRS_LIB_OPTIMIZE_PROFILEINBOX_H

#include "zbrs/Formats/Bolt/FdataSum.h"
#include "zbrs/Support/FileDescriptor.h"

#include <atomic>

namespace zbrs {

/// Adds up the profiles that appear in a directory.
class ProfileInbox {
public:
  explicit ProfileInbox(std::string Directory)
      : Directory(std::move(Directory)) {}

  Error open();
  /// Takes each as soon as it is closed, since a library that is loaded again
  /// writes to the same name. After \p IsOver, takes the rest.
  Error receive(const std::atomic<bool> &IsOver);

  uint64_t received() const { return Received; }
  FdataProfile sum() && { return FdataProfile(std::move(Sum).take()); }

private:
  Error take(const std::string &Path);
  Error takeClosed();

  std::string Directory;
  FileDescriptor Watch;
  FdataSum Sum;
  uint64_t Received = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_PROFILEINBOX_H
