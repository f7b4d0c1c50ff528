//===- BinaryKeeper.h - Keeps the builds that the counts are of -----------===//
//
// Counts are offsets in a file, and mean nothing once an upgrade has replaced
// it. So each file that was linked for llvm-bolt, or written by it, is opened
// as soon as it is seen, and copied if it turns out to matter.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_CONTINUOUS_BINARYKEEPER_H
#define ZBRS_LIB_CONTINUOUS_BINARYKEEPER_H

#include "CountsDirectory.h"

namespace zbrs {

class BinaryKeeper {
public:
  explicit BinaryKeeper(const CountsDirectory &Directory)
      : Directory(Directory) {}

  /// A perf::MappingListener.
  void notice(pid_t Tid, const MapEvent &Map);
  /// Keeps the files that have a fair share of \p Counts, and closes all.
  std::vector<Diagnostic> keep(const CountSet &Counts);

private:
  const CountsDirectory &Directory;
  /// A build that needs no copy has no descriptor.
  std::map<BuildId, FileDescriptor> Noticed;
  size_t OpenFiles = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_CONTINUOUS_BINARYKEEPER_H
