//===- Outputs.h - What the runs of two binaries wrote --------------------===//

#ifndef ZBRS_LIB_HARNESS_OUTPUTS_H
#define ZBRS_LIB_HARNESS_OUTPUTS_H

#include "zbrs/Support/Failure.h"

#include <array>
#include <map>
#include <vector>

namespace zbrs {

enum Variant : uint8_t { Old, New };

/// The hash of one output in each run.
struct OutputHistory {
  static constexpr uint64_t Unwritten = 0;

  std::array<std::vector<uint64_t>, 2> Hashes{}; ///< By variant, then run.

  bool varies() const;
  bool isNeverWritten(Variant Which) const;
  /// In how many runs the new binary gave something else than the old one.
  size_t countOddRuns() const;
};

/// Standard output or standard error.
class StreamOutput {
public:
  StreamOutput(StringRef Name, std::string Path)
      : Name(Name), Path(std::move(Path)) {}

  /// Takes what a run has left at Path.
  Error addRun(Variant Which);
  /// Returns a line for a note.
  std::string quoteFirstDifference() const;

  StringRef Name;
  std::string Path;
  OutputHistory History;
};

/// A file, or all those below a directory. What a run has not written does not
/// count for it, or the old binary's file would pass for the new one's.
class FileOutput {
public:
  explicit FileOutput(std::string Path) : Path(std::move(Path)) {}

  void beginRun();
  Error addRun(Variant Which);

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

#endif // ZBRS_LIB_HARNESS_OUTPUTS_H
