//===- Counters.h - Counts events in a process and its children -----------===//

#ifndef ZBRS_LIB_WORKLOAD_COUNTERS_H
#define ZBRS_LIB_WORKLOAD_COUNTERS_H

#include "zbrs/Pmu/FrontEnd.h"
#include "zbrs/Support/FileDescriptor.h"

#include "llvm/ADT/MapVector.h"

#include <sys/types.h>

namespace zbrs {

class ProcessCounters {
public:
  using Counts =
      llvm::MapVector<std::string, uint64_t, std::map<std::string, unsigned>>;

  /// Counting starts when \p Pid execs. Events that fail to open are skipped.
  void attach(std::span<const CounterGroup> Groups, pid_t Pid);
  /// Omits events that the kernel never scheduled on a hardware counter.
  Counts read() const;
  /// The errno of the last event that failed to open, or 0.
  int refusal() const { return Refusal; }

private:
  std::vector<std::pair<const PlannedEvent *, FileDescriptor>> Open;
  int Refusal = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_COUNTERS_H
