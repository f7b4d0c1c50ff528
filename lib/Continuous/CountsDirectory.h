//===- CountsDirectory.h - Where the continuous recorder keeps its files --===//

#ifndef ZBRS_LIB_CONTINUOUS_COUNTSDIRECTORY_H
#define ZBRS_LIB_CONTINUOUS_COUNTSDIRECTORY_H

#include "zbrs/Continuous/Continuous.h"
#include "zbrs/Counts/CountSet.h"

namespace zbrs {

/// Holds a counts file for each interval, and under binaries/ the programs that
/// they are of. No file of another name is ever touched.
class CountsDirectory {
public:
  explicit CountsDirectory(const ContinuousOptions &Options)
      : Options(Options) {}

  /// Makes the directory. Fails if another recorder has it.
  Error open();
  /// Fails if the newest counts could not be added to those of this kind.
  Error checkKind(bool HasIpSamples) const;

  /// \p Counts must have an origin. Returns the path of the new file.
  Expected<std::string> write(const CountSet &Counts);

  bool hasBinary(const BuildId &Id) const;
  /// Copies \p Source, unless the directory has that build. The copy is then
  /// kept for as long as the counts that were written last.
  Error keepBinary(const BuildId &Id, const FileDescriptor &Source) const;

  struct Contents {
    uint64_t Size = 0;
    std::optional<WallTime> LastWrite;
  };
  /// Removes the oldest files until the rest are within both limits. The limit
  /// of size spares the newest counts.
  Contents prune() const;

private:
  std::string binariesPath() const { return Options.Directory + "/binaries"; }
  std::string pathOf(const BuildId &Id) const {
    return binariesPath() + "/" + Id.toHex();
  }

  const ContinuousOptions &Options;
  FileDescriptor Lock;
};

} // namespace zbrs

#endif // ZBRS_LIB_CONTINUOUS_COUNTSDIRECTORY_H
