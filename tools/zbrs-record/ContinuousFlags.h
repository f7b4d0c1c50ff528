//===- ContinuousFlags.h - The flags for recording into a directory -------===//

#ifndef ZBRS_TOOLS_ZBRS_RECORD_CONTINUOUSFLAGS_H
#define ZBRS_TOOLS_ZBRS_RECORD_CONTINUOUSFLAGS_H

#include "CommandLine.h"

#include "zbrs/Continuous/Continuous.h"

namespace zbrs {

class ContinuousFlags {
public:
  /// Adds a section to \p Flags. This object must outlive its parse().
  void addTo(CommandLine &Flags);

  /// Returns nothing without --output-dir. Otherwise adapts \p Recording.
  Expected<std::optional<ContinuousOptions>>
  applyTo(RecordOptions &Recording) const;

  bool namesCgroup() const { return !CgroupName.empty(); }

private:
  Error checkRecording(const RecordOptions &Recording) const;

  std::string Directory, CgroupName, Interval, KeepAge, KeepSize, StatusFile;
};

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_RECORD_CONTINUOUSFLAGS_H
