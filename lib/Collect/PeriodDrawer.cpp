//===- PeriodDrawer.cpp - Keeps giving new tasks other periods ------------===//

#include "PeriodDrawer.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

PeriodDrawer::PeriodDrawer(const OpenEvents &Events, TaskLengths &Lengths,
                           Resampler &Weights)
    : Events(Events), Lengths(Lengths), Weights(Weights),
      RootById(Events.mapIdsToThreads()) {
  for (pid_t Root : llvm::make_second_range(RootById))
    DueRoots.insert(Root);
}

bool PeriodDrawer::observe(const RecordView &Record) {
  if (Record.Header.type == PERF_RECORD_EXIT)
    Lengths.addExit();
  if (Record.Header.type != PERF_RECORD_FORK ||
      llvm::none_of(Events.planned(), PeriodRange::suits))
    return false;
  // An inherited event gives the identifier of its root's.
  auto Id = ByteCursor(Record.Data.last(sizeof(uint64_t))).read<uint64_t>();
  if (auto Known = RootById.find(Id); Known != RootById.end())
    DueRoots.insert(Known->second);
  return true;
}

void PeriodDrawer::draw() {
  double Spread = Lengths.chooseSpread();
  for (auto [Index, Event] : llvm::enumerate(Events.planned())) {
    if (!PeriodRange::suits(Event))
      continue;
    PeriodRange Range(Event, Spread);
    for (pid_t Root : DueRoots)
      Events.setPeriods(Index, Root,
                        [&] { return Weights.draw(Index, Range, Random); });
  }
  // A root is not to be left with a period that is far from the nominal one.
  if (Spread <= TaskLengths::LeastSpread)
    DueRoots.clear();
}

} // namespace zbrs
