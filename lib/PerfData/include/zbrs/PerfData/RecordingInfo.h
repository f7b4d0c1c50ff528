//===- RecordingInfo.h - What a recording says besides its samples --------===//

#ifndef ZBRS_PERFDATA_RECORDINGINFO_H
#define ZBRS_PERFDATA_RECORDINGINFO_H

#include "zbrs/Counts/BuildId.h"
#include "zbrs/PerfData/EventTable.h"
#include "zbrs/Support/Failure.h"

#include <map>
#include <memory>
#include <set>

namespace zbrs {

/// A pipe delivers these facts as it goes, so they are complete only at its
/// end.
struct RecordingInfo {
  /// Never changed in place while a Chunk shares it.
  std::shared_ptr<EventTable> Events = std::make_shared<EventTable>();
  std::vector<std::string> EventNames; ///< May be shorter than Events.
  /// The ids that the recorder found for each MappedFile::Name.
  std::map<std::string, std::set<BuildId>> BuildIds;
  std::map<uint32_t, std::string> PmuByType;
  std::map<std::string, std::string> Notes;
  uint64_t LostRecords = 0;
  /// The samples whose time differs from that of the one before.
  uint64_t TimeChanges = 0;
  /// Text may have been printed without these.
  bool HasMappings = true;
  bool HasPids = true;
  std::vector<Diagnostic> Warnings;

  /// Whether zbrs-record has followed the program, without branch hardware.
  bool isFromSoftware() const;
  /// Whether it has done so through every taken branch.
  bool hasEveryBranch() const;
  /// How often it has begun to follow it, if not. The branches of each
  /// look-ahead are cut into many samples, which share one time.
  std::optional<uint64_t> countLookaheads() const;

  /// The recorded name, or else one that is made from the attribute.
  std::string eventName(size_t Event) const;
};

} // namespace zbrs

#endif // ZBRS_PERFDATA_RECORDINGINFO_H
