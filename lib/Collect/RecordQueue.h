//===- RecordQueue.h - Puts the records of all rings in order of time -----===//
//
// The rings are read one after another, so a pass can see a child's sample and
// miss its fork. But the next pass sees all that is older than the newest
// record of this one, so a record waits for at most one pass.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_RECORDQUEUE_H
#define ZBRS_LIB_COLLECT_RECORDQUEUE_H

#include "zbrs/PerfData/EventTable.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace zbrs {

class RecordQueue {
public:
  using Consumer = llvm::function_ref<void(const RecordView &)>;

  explicit RecordQueue(const EventTable &Events) : Events(Events) {}

  /// Whole records are to be appended here.
  std::vector<uint8_t> &intake() { return Waiting; }

  /// Call after each pass. Two calls in a row leave nothing waiting.
  void release(Consumer Consume);

  uint64_t latestTime() const { return Latest; }

private:
  const EventTable &Events;
  std::vector<uint8_t> Waiting;
  std::vector<uint8_t> Sorting;
  uint64_t Latest = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_RECORDQUEUE_H
