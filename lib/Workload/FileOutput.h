//===- FileOutput.h - The files that the runs of two binaries wrote -------===//

#ifndef ZBRS_LIB_WORKLOAD_FILEOUTPUT_H
#define ZBRS_LIB_WORKLOAD_FILEOUTPUT_H

#include "OutputHistory.h"

#include "zbrs/Support/Failure.h"

#include <map>

namespace zbrs {

/// Tracks an output file or directory across runs. A run is credited only with
/// files it changed, or the old binary's leftovers would pass as new output.
class FileOutput {
public:
  explicit FileOutput(std::string Path) : Path(std::move(Path)) {}

  void beginRun();
  Error addRun(Variant Which);

  /// Whether any file needs another old-binary run before the new binary runs.
  bool needsOldRun() const;

  std::string Path;
  std::map<std::string, OutputHistory> Files;

private:
  /// A file's inode number, and its ctime in seconds and nanoseconds.
  using Stamp = std::tuple<uint64_t, int64_t, int64_t>;
  std::map<std::string, Stamp> listFiles() const;

  std::map<std::string, Stamp> Earlier;
  std::array<size_t, 2> Runs{};
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_FILEOUTPUT_H
