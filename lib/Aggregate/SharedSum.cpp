//===- SharedSum.cpp - Add up counts from many threads --------------------===//

#include "SharedSum.h"

namespace zbrs {

static unsigned orderOf(const CountsByObject &Part) {
  size_t Size = 0;
  for (const auto &[Index, Object] : Part)
    Size += Object.Traces.size();
  return std::bit_width(Size);
}

static void addPart(CountsByObject &Sum, CountsByObject Part) {
  Sum.merge(Part);
  for (auto &[Index, Object] : Part)
    Sum[Index].add(std::move(Object));
}

void SharedSum::add(CountsByObject Part) {
  for (;;) {
    unsigned Order = orderOf(Part);
    std::unique_lock Guard(Lock);
    auto Peer = PartsByOrder.extract(Order);
    if (!Peer) {
      PartsByOrder[Order] = std::move(Part);
      return;
    }
    Guard.unlock();
    addPart(Part, std::move(Peer.mapped()));
  }
}

CountsByObject SharedSum::take() {
  CountsByObject Sum;
  for (auto &[Order, Part] : std::exchange(PartsByOrder, {}))
    addPart(Sum, std::move(Part));
  return Sum;
}

} // namespace zbrs
