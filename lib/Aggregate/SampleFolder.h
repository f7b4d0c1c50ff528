//===- SampleFolder.h - Count what one thread's samples show --------------===//

#ifndef ZBRS_LIB_AGGREGATE_SAMPLEFOLDER_H
#define ZBRS_LIB_AGGREGATE_SAMPLEFOLDER_H

#include "StackFolder.h"

#include "zbrs/Counts/ObjectCounts.h"
#include "zbrs/PerfData/EventRole.h"

#include <deque>
#include <set>

namespace zbrs {

class SampleFolder {
public:
  // \p Where must have entered the sample's process. Both count loads too.
  void addBranches(const SampleView &Sample, EventRole Role,
                   SampleSpaces &Where);
  void addIp(const SampleView &Sample, EventRole Role, SampleSpaces &Where);
  /// Counts where a sample was taken, and leaves Totals alone.
  void addPlace(const SampleView &Sample, EventRole Role, SampleSpaces &Where);

  /// Adds the IP samples and the loads to \p Objects.
  void addSitesTo(CountsByObject &Objects) const;

  /// Notes the moment of the samples that are added from now on.
  void setMoment(uint64_t Moment);

  /// Returns Totals with those of Stacks.
  Stats sumTotals() const;

  /// That of user code, and once there is any, that of the kernel.
  std::deque<StackFolder> Stacks{1};
  Stats Totals;
  std::vector<uint64_t> SamplesOfEvent;
  std::vector<uint64_t> EntriesOfEvent;
  uint64_t KernelSamples = 0;
  uint64_t SampleHash = 0;
  std::set<uint64_t> Moments;

private:
  using SiteTable =
      boost::unordered_flat_map<std::tuple<ObjectIndex, FileOffset, int32_t>,
                                TraceCount>;

  bool begin(const SampleView &Sample, EventRole Role, SampleSpaces &Where);

  void addToLevels(const SampleView &Sample, EventRole Role,
                   SampleSpaces &Where, size_t Entries, auto Add);
  bool addIpSample(const SampleView &Sample, EventRole Role,
                   SampleSpaces &Where);

  bool IsInHalf = false;
  SiteTable IpSamples;
  SiteTable Loads;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_SAMPLEFOLDER_H
