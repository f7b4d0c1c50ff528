//===- SampleFolder.h - Count what one thread's samples show --------------===//

#ifndef ZBRS_LIB_AGGREGATE_SAMPLEFOLDER_H
#define ZBRS_LIB_AGGREGATE_SAMPLEFOLDER_H

#include "StackFolder.h"

#include "zbrs/Counts/ObjectCounts.h"
#include "zbrs/PerfData/EventRole.h"

#include <set>

namespace zbrs {

class SampleFolder {
public:
  // \p Where must have entered the sample's process. Both count loads too.
  void addBranches(const SampleView &Sample, EventRole Role, Locator &Where);
  void addIp(const SampleView &Sample, EventRole Role, Locator &Where);
  /// Counts where a sample was taken, and leaves Totals alone.
  void addPlace(const SampleView &Sample, Locator &Where);

  /// Adds the IP samples and the loads to \p Objects.
  void addSitesTo(CountsByObject &Objects) const;

  /// Notes the moment of the samples that are added from now on.
  void setMoment(uint64_t Moment);

  StackFolder Stacks;
  Stats Totals; ///< Besides those of Stacks.
  std::vector<uint64_t> SamplesOfEvent;
  std::vector<uint64_t> EntriesOfEvent;
  uint64_t KernelSamples = 0;
  uint64_t SampleHash = 0;
  std::set<uint64_t> Moments;

private:
  using SiteTable =
      boost::unordered_flat_map<std::tuple<ObjectIndex, FileOffset, int32_t>,
                                TraceCount>;

  bool begin(const SampleView &Sample, EventRole Role, Locator &Where);

  bool IsInHalf = false;
  SiteTable IpSamples;
  SiteTable Loads;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_SAMPLEFOLDER_H
