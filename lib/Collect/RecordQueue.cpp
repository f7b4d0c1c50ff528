//===- RecordQueue.cpp - Puts the records of all rings in order of time ---===//

#include "RecordQueue.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

void RecordQueue::release(Consumer Consume) {
  uint64_t Settled = Latest;
  std::swap(Waiting, Sorting);
  Waiting.clear();

  std::vector<std::pair<uint64_t, RecordView>> Due;
  forEachRecord(Sorting, [&](const RecordView &Record) {
    uint64_t Time = Events.timeOf(Record).value_or(0);
    Latest = std::max(Latest, Time);
    if (Time <= Settled)
      Due.emplace_back(Time, Record);
    else
      llvm::append_range(Waiting, Record.Data);
  });
  llvm::stable_sort(Due, llvm::less_first());
  for (const RecordView &Record : llvm::make_second_range(Due))
    Consume(Record);
}

} // namespace zbrs
