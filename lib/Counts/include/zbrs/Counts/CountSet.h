//===- CountSet.h - What was sampled in any number of recordings ----------===//
//
// Sets can be added in any order and grouping, and give the same sum.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_COUNTS_COUNTSET_H
#define ZBRS_COUNTS_COUNTSET_H

#include "zbrs/Counts/ObjectCounts.h"
#include "zbrs/Counts/Stats.h"
#include "zbrs/Support/WallTime.h"

#include <map>
#include <optional>
#include <set>

namespace zbrs {

/// A digest of the samples of a recording.
using RecordingId = std::array<uint8_t, 16>;

/// Where and when a recording was made.
struct RecordingOrigin {
  std::string Host;
  WallTime Start, End;

  friend bool operator==(const RecordingOrigin &,
                         const RecordingOrigin &) = default;
};

/// To tell whether there is enough data, the fold deals the samples to two
/// halves, and notes with each count how much of it is in one of them.
struct SampleSplit {
  /// The samples that are independent of each other; see Aggregate/Moments.h.
  uint64_t Moments = 0;
  uint64_t Lookaheads = 0; ///< Of the soft source.
  /// Those of the events that have branch stacks, whatever their weights.
  uint64_t Stacks = 0;
  uint64_t Entries = 0;
  bool HasTimes = true;
  bool HasEveryBranch = true;

  friend bool operator==(const SampleSplit &, const SampleSplit &) = default;
};

struct CountSet {
  /// Sorted by build id and path. Objects are added up only if a build id shows
  /// them to be the same code: a path alone may have named several builds.
  std::vector<ObjectCounts> Objects;
  Stats Totals;
  /// The names of the events that took samples.
  std::set<std::string> Events;
  /// Whether an event was opened in order to sample loads.
  bool HasLoadEvent = false;
  /// Whether these are counts of IP samples, rather than of branches.
  bool HasIpSamples = false;
  std::set<RecordingId> Recordings;
  /// Of those recordings that the continuous recorder has made.
  std::map<RecordingId, RecordingOrigin> Origins;
  /// Nothing if any of the counts were not split, as those of a version 1 file.
  std::optional<SampleSplit> Split = SampleSplit();

  /// The objects of \p Other may be in any order.
  void add(CountSet Other);
  /// Makes each branch and IP sample count \p Factor times.
  void scale(uint64_t Factor);
  /// The number of traces, sites, objects and recordings, by which memory goes.
  size_t size() const;
  /// Returns a phrase such as "2 hosts, from A to B"; empty without Origins.
  std::string describeOrigins() const;

  friend bool operator==(const CountSet &, const CountSet &) = default;
};

} // namespace zbrs

#endif // ZBRS_COUNTS_COUNTSET_H
