//===- Overview.h - What a recording holds --------------------------------===//
//
// The model that every renderer draws from. Making it needs no binary.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REPORT_OVERVIEW_H
#define ZBRS_REPORT_OVERVIEW_H

#include "zbrs/Aggregate/Fold.h"

namespace zbrs {

struct Overview {
  struct Event {
    std::string Name;
    uint64_t Samples = 0;
    uint64_t BranchEntries = 0;
  };

  struct Object {
    std::string Path;
    BuildId Id;
    uint64_t Samples = 0;       ///< That were taken in it.
    uint64_t BranchEntries = 0; ///< That lead into it, and that a profile uses.
  };

  uint64_t Samples = 0;
  std::optional<uint64_t> Lookaheads; ///< See RecordingInfo.
  uint64_t KernelSamples = 0;
  uint64_t BranchEntries = 0;
  uint64_t LostRecords = 0;
  std::vector<Event> Events;
  /// The most sampled comes first.
  std::vector<Object> Objects;
};

/// \p Recording must have been folded with FoldOptions::WithPlaces.
Overview makeOverview(const FoldedRecording &Recording);

} // namespace zbrs

#endif // ZBRS_REPORT_OVERVIEW_H
