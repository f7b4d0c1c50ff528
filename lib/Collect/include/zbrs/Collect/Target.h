//===- Target.h - The tasks and CPUs to record ----------------------------===//

#ifndef ZBRS_COLLECT_TARGET_H
#define ZBRS_COLLECT_TARGET_H

#include "zbrs/Collect/Cgroup.h"

#include <optional>
#include <sys/types.h>
#include <vector>

namespace zbrs {

struct Target {
  enum class Kind {
    Command,   ///< A held Workload, from its exec on.
    Processes, ///< Some that are running already.
    Machine,   ///< Whatever runs.
    Cgroup,    ///< Whatever runs in Group.
  };

  Kind Scope = Kind::Command;
  /// These are followed with their threads and their descendants.
  std::vector<pid_t> Pids;
  /// Where to sample; empty for everywhere.
  std::vector<unsigned> Cpus;
  const Cgroup *Group = nullptr;

  /// Whether its events belong to CPUs, and not to tasks.
  bool isPerCpu() const {
    return Scope == Kind::Machine || Scope == Kind::Cgroup;
  }
};

/// Reads sysfs under \p Root.
Expected<std::vector<unsigned>> readOnlineCpus(StringRef Root);

} // namespace zbrs

#endif // ZBRS_COLLECT_TARGET_H
