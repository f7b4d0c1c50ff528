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
inline CodedTrace &TraceTable::insert(CodedTrace Counted, size_t Index) {
  CodedTrace &Home = Slots[Index];
  while (Slots[Index].Ends && !hasKeyOf(Slots[Index], Counted))
    Index = (Index + 1) & (Slots.size() - 1);
  CodedTrace &Slot = Slots[Index];
  Used += !Slot.Ends;
  Counted.Count += Slot.Count;
  Slot = Counted;
  // No slot between the two is free, so both can still be found.
  if (Slot.taken() <= Home.taken())
    return Slot;
  std::swap(Slot, Home);
  return Home;
}

void TraceTable::countBatch() {
  // Both halves of a slot's count stay below 2^15, so such a step cannot carry.
  constexpr uint32_t MaxStep = 1 << 15, HighBits = MaxStep << 16 | MaxStep;
  CodedTrace *Table = Slots.data();
  uint32_t Whole = Weight;
  for (const CodedTrace &Key :
       std::span(Batch).first(std::exchange(BatchSize, 0))) {
    uint32_t Index = Key.Count & INT32_MAX,
             Step = Whole << (Key.Count >> 31) * 16;
    CodedTrace *Slot = &Table[Index];
    if (Whole > MaxStep) [[unlikely]] {
      Spilled.push_back({Key.Ends, Key.Rest, Step});
      continue;
    }
    if (hasKeyOf(*Slot, Key)) [[likely]]
      Slot->Count += Step;
    else
      Slot = &insert({Key.Ends, Key.Rest, Step}, Index);
    if (uint32_t High = Slot->Count & HighBits) [[unlikely]] {
      // The low bits stay, so that the trace still outranks the rare ones.
      uint32_t Moved = Slot->Count & (High | High >> 1 | High >> 2);
      Spilled.push_back({Key.Ends, Key.Rest, Moved});
      Slot->Count -= Moved;
    }
  }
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
  // A chunk more must not double the table.
  return Used > LargestTable / 4 * 3 || Spilled.size() > LargestTable / 4;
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
  size_t Size = Slots.size();
  Slots.resize(Kept);
  Slots.insert(Slots.end(), Spilled.begin(), Spilled.end());
  boost::sort::pdqsort_branchless(
      Slots.begin(), Slots.end(),
      [&](const auto &A, const auto &B) { return KeyOf(A) < KeyOf(B); });
  Take(Slots);
  Slots.assign(Size, CodedTrace());
  Spilled.clear();
  Used = 0;
}

} // namespace zbrs
