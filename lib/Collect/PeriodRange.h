//===- PeriodRange.h - The periods that a new task may get ----------------===//
//
// The kernel starts each new task on a whole period, so that a task with the
// period P is sampled after P, 2P, 3P... events. With one P for all, like tasks
// are all sampled at the same few places, and those shorter than P never.
//
// So P is drawn uniformly from a range. Some places of a task are then reached
// by more draws than others, and a sample's weight makes up for that: over all
// draws, each place that can be reached gets the same total.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_PERIODRANGE_H
#define ZBRS_LIB_COLLECT_PERIODRANGE_H

#include "zbrs/Pmu/Plan.h"

#include <random>

namespace zbrs {

class PeriodRange {
public:
  /// Whether the period of \p Event can be drawn from a range at all.
  static bool suits(const PlannedEvent &Event);

  /// The range about the period of \p Event. \p Spread is from TaskLengths.
  PeriodRange(const PlannedEvent &Event, double Spread);

  uint64_t draw(std::mt19937_64 &Random) const;

  /// Whether each sample may simply count as one nominal period.
  bool isNarrow() const { return IsNarrow; }

  /// How many events the sample number \p Ordinal, from 1, of a task that drew
  /// \p Period stands for.
  double weigh(uint64_t Period, uint64_t Ordinal) const;

private:
  uint64_t Low, High;
  uint64_t Unit;
  bool IsNarrow;
};

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_PERIODRANGE_H
