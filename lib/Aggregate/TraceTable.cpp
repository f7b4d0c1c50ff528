//===- TraceTable.cpp - Count one thread's traces -------------------------===//

#include "TraceTable.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>
#include <utility>

namespace zbrs {

/// A table of this size, 16 MiB, is filled up and then emptied.
constexpr size_t LargestTable = 1 << 20;

static bool hasKeyOf(const CodedTrace &Slot, const CodedTrace &Key) {
  return Slot.Ends == Key.Ends && Slot.Rest == Key.Rest;
}

/// Of two traces that want one slot, the more frequent gets it, so that the
/// first probe nearly always hits.
inline void TraceTable::insert(CodedTrace Counted, size_t Index) {
  CodedTrace &Home = Slots[Index];
  while (Slots[Index].Ends && !hasKeyOf(Slots[Index], Counted))
    Index = (Index + 1) & (Slots.size() - 1);
  CodedTrace &Slot = Slots[Index];
  Used += !Slot.Ends;
  Counted.Count += Slot.Count;
  Slot = Counted;
  // No slot between the two is free, so both can still be found.
  if (Slot.Count > Home.Count)
    std::swap(Slot, Home);
}

void TraceTable::countBatch() {
  CodedTrace *Table = Slots.data();
  uint32_t Step = Weight;
  for (const CodedTrace &Key : std::span(Batch).first(BatchSize))
    if (CodedTrace &Home = Table[Key.Count]; hasKeyOf(Home, Key)) [[likely]]
      Home.Count += Step;
    else
      insert({Key.Ends, Key.Rest, Step}, Key.Count);
  Added += std::exchange(BatchSize, 0) * Step;
  size_t Size = Slots.size();
  if (Used > (Size < LargestTable ? Size / 8 * 3 : Size / 8 * 7))
    grow();
}

void TraceTable::grow() {
  // Most of the cost of a large table is that of the smaller ones before it.
  unsigned Bits = Slots.size() < LargestTable / 4 ? 2 : 1;
  SlotArray Old = std::exchange(Slots, SlotArray(Slots.size() << Bits));
  Shift -= Bits;
  Used = 0;
  for (const CodedTrace &Counted : Old)
    if (Counted.Ends)
      insert(Counted, homeOf(Counted, Shift));
}

bool TraceTable::isFull() const {
  // A chunk more must neither double the table, nor overflow a count.
  return Used > LargestTable / 4 * 3 || Added > INT32_MAX;
}

void TraceTable::drain(
    llvm::function_ref<void(std::span<const CodedTrace>)> Take) {
  countBatch();
  // With no branch, since none could be predicted.
  size_t Kept = 0;
  for (CodedTrace Counted : Slots) {
    Slots[Kept] = Counted;
    Kept += Counted.Ends != 0;
  }
  auto KeyOf = [](const CodedTrace &Any) {
    return __uint128_t(Any.Ends) << 64 | Any.Rest;
  };
  boost::sort::pdqsort_branchless(
      Slots.begin(), Slots.begin() + Kept,
      [&](const auto &A, const auto &B) { return KeyOf(A) < KeyOf(B); });
  Take({Slots.data(), Kept});
  std::ranges::fill(Slots, CodedTrace());
  Used = Added = 0;
}

} // namespace zbrs
