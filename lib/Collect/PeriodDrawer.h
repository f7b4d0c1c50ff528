//===- PeriodDrawer.h - Keeps giving new tasks other periods --------------===//
//
// A new task copies its period from its root: the thread on which the recorder
// opened the event that the task inherits. PERF_EVENT_IOC_PERIOD changes the
// period of that root and of its later descendants, but of no other task.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_PERIODDRAWER_H
#define ZBRS_LIB_COLLECT_PERIODDRAWER_H

#include "OpenEvents.h"
#include "Resampler.h"

#include "zbrs/Collect/TaskLengths.h"

#include <set>

namespace zbrs {

class PeriodDrawer {
public:
  PeriodDrawer(const OpenEvents &Events, TaskLengths &Lengths,
               Resampler &Weights);

  /// Takes any record, as soon as it has left its ring. Returns whether it is
  /// of a new task that has used a draw.
  bool observe(const RecordView &Record);

  /// Draws for each root whose period has been used, or no longer suits.
  void draw();

private:
  const OpenEvents &Events;
  TaskLengths &Lengths;
  Resampler &Weights;
  std::unordered_map<uint64_t, pid_t> RootById;
  std::set<pid_t> DueRoots;
  std::mt19937_64 Random{std::random_device()()};
};

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_PERIODDRAWER_H
