//===- Planner.h - From a request to the events to open -------------------===//
//
// The kernel answers nearly every mistake with a bare EINVAL. The planner knows
// its rules, so it can refuse first and say what would work.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PMU_PLANNER_H
#define ZBRS_PMU_PLANNER_H

#include "zbrs/Pmu/Machine.h"

namespace zbrs {

/// What the user asked to sample, in the words of the command line.
struct Request {
  std::optional<SourceKind> Source; ///< By default, the best that there is.
  std::vector<std::string> Events;  ///< -e; each may be a list.
  std::vector<std::string> Filters; ///< -j; each may be a list.
  bool AnyBranch = false;           ///< -b
  std::optional<uint64_t> Period;
  std::optional<uint64_t> Frequency;
  std::optional<uint64_t> Depth;
  bool Memory = false;
  std::optional<uint64_t> LoadLatency;
  /// Only the step source can do this.
  bool EveryBranch = false;
  bool WholeCpus = false;    ///< -a, --cgroup, or -C without -p
  bool MaxFrequency = false; ///< -F max
  /// Record the kernel, with its mappings, in place of user code.
  bool Kernel = false;
  /// A complete profile is worth more than a low overhead.
  bool IsTraining = false;
  /// The recording is left on in production, so a low overhead comes first.
  bool IsContinuous = false;

  bool hasFrequency() const { return Frequency || MaxFrequency; }
  bool hasRate() const { return Period || hasFrequency(); }
  /// The frequency asked for, from a source that takes at most \p Limit.
  std::optional<uint64_t> frequency(uint64_t Limit) const {
    return MaxFrequency ? Limit : Frequency;
  }
};

/// Plans from the description of \p Host alone, with no system call.
Expected<Plan> planRecording(const Request &Wanted, const Machine &Host);

/// As planRecording(), and tries the events on the running kernel. Where sysfs
/// promises hardware that does not open, "auto" falls back to "soft".
Expected<Plan> planAndTry(const Request &Wanted, const Machine &Host);

/// Describes a hardware source as \p Host has it, or says why its default event
/// does not open.
Expected<std::string> trySource(SourceKind Source, const Machine &Host);

/// Names the events that sample loads, or says why they do not open.
Expected<std::string> tryLoads(const Machine &Host);

} // namespace zbrs

#endif // ZBRS_PMU_PLANNER_H
