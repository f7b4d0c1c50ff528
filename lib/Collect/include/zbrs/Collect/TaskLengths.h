//===- TaskLengths.h - How long the recorded tasks run --------------------===//

#ifndef ZBRS_COLLECT_TASKLENGTHS_H
#define ZBRS_COLLECT_TASKLENGTHS_H

#include <cstdint>
#include <deque>

namespace zbrs {

/// One may serve several recordings of a workload in turn.
class TaskLengths {
public:
  /// The least spread, which still sends each run to other places.
  static constexpr double LeastSpread = 1.0 / 32;

  /// Each sample stands for one nominal period of the workload.
  void addSamples(uint64_t Count) { Samples += Count; }
  void addExit();

  /// How far the periods of new tasks should lie from the nominal one, as a
  /// share of it, so that little of the recent work comes too early in its task
  /// to be sampled.
  double chooseSpread() const;

private:
  uint64_t Samples = 0;
  uint64_t Exits = 0;
  /// The value of Samples at each of the recent exits, and at one before them.
  std::deque<uint64_t> SamplesAtExit{0};
};

} // namespace zbrs

#endif // ZBRS_COLLECT_TASKLENGTHS_H
