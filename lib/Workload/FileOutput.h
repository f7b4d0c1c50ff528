//===- FileOutput.h - The files that the runs of two binaries wrote -------===//

#ifndef ZBRS_LIB_WORKLOAD_FILEOUTPUT_H
#define ZBRS_LIB_WORKLOAD_FILEOUTPUT_H

#include "OutputHistory.h"

#include "zbrs/Support/Failure.h"

#include <map>

namespace zbrs {

/// A file, or all those below a directory. What a run has not written does not
/// count for it, or the old binary's file would pass for the new one's.
class FileOutput {
public:
  explicit FileOutput(std::string Path) : Path(std::move(Path)) {}

  void beginRun();
  Error addRun(Variant Which);

  /// See OutputHistory::needsOldRun().
  bool needsOldRun() const;

  std::string Path;
  std::map<std::string, OutputHistory> Files;

private:
  /// An inode, and the time of its last change.
  using Stamp = std::tuple<uint64_t, int64_t, int64_t>;
  std::map<std::string, Stamp> listFiles() const;

  std::map<std::string, Stamp> Earlier;
  std::array<size_t, 2> Runs{};
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_FILEOUTPUT_H
