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

  /// Counting starts when \p Pid calls exec. Refused events are left out.
  void attach(std::span<const CounterGroup> Groups, pid_t Pid);
  /// Leaves out events that never held a counter.
  Counts read() const;
  /// The errno of the last refusal, or 0.
  int refusal() const { return Refusal; }

private:
  std::vector<std::pair<const PlannedEvent *, FileDescriptor>> Open;
  int Refusal = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_COUNTERS_H
