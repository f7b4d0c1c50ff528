//===- TraceTable.cpp - Count one thread's traces -------------------------===//

#include "TraceTable.h"

#include <algorithm>

namespace zbrs {

CountedTrace TraceTable::unpack(const PackedTrace &Packed) {
  uint64_t From = int32_t(Packed.Ends >> 32), To = int32_t(Packed.Ends);
  int64_t Run = int16_t(Packed.Rest >> 1);
  return {
      {FileOffset(From), FileOffset(To), FileOffset(Run < 0 ? Run : To + Run)},
      {Packed.Count, Packed.Rest & 1 ? Packed.Count : 0}};
}

void TraceTable::addUnpacked(ObjectIndex Object, const Trace &Key,
                             bool IsMispredicted) {
  Unpacked[{Object, Key.From, Key.To, Key.RunEnd}] +=
      {Weight, IsMispredicted ? Weight : 0};
}

inline TraceTable::PackedTrace &TraceTable::findSlot(const PackedTrace &Packed,
                                                     size_t Home) {
  for (size_t Index = Home;; Index = (Index + 1) & (Slots.size() - 1)) {
    PackedTrace &Slot = Slots[Index];
    if (Slot.Ends == Packed.Ends && Slot.Rest == Packed.Rest && Slot.Count)
        [[likely]]
      return Slot;
    if (!Slot.Count) {
      ++Used;
      return Slot = {Packed.Ends, Packed.Rest, 0};
    }
  }
}

void TraceTable::countBatch() {
  uint32_t Step = Weight;
  for (const PackedTrace &Packed : std::span(Batch).first(BatchSize))
    findSlot(Packed, Packed.Count).Count += Step;
  Added += std::exchange(BatchSize, 0) * Step;
  if (Used > Slots.size() / 2)
    grow();
}

void TraceTable::grow() {
  SlotArray Old = std::exchange(Slots, SlotArray(2 * Slots.size()));
  --Shift;
  Used = 0;
  for (const PackedTrace &Packed : Old)
    if (Packed.Count)
      findSlot(Packed, homeOf(Packed)).Count = Packed.Count;
}

bool TraceTable::isFull() const {
  // A chunk more must neither double a table of 16 MiB, nor overflow a count.
  constexpr size_t MaxPacked = 480'000, MaxUnpacked = 100'000;
  return Used > MaxPacked || Unpacked.size() > MaxUnpacked || Added > INT32_MAX;
}

CountsByObject TraceTable::take() {
  countBatch();
  std::span Sorted(Slots.begin(),
                   std::ranges::remove(Slots, 0U, &PackedTrace::Count).begin());
  std::ranges::sort(Sorted, {}, [](const PackedTrace &Packed) {
    return __uint128_t(Packed.Ends) << 32 | Packed.Rest;
  });
  CountsByObject Objects;
  for (const PackedTrace &Packed : Sorted) {
    auto &Traces = Objects[ObjectIndex(Packed.Rest >> ObjectShift)].Traces;
    CountedTrace Next = unpack(Packed);
    if (!Traces.empty() && Traces.back().Key == Next.Key)
      Traces.back().Count += Next.Count;
    else
      Traces.push_back(Next);
  }
  std::ranges::fill(Slots, PackedTrace());
  Used = Added = 0;

  CountsByObject Others;
  for (const auto &[Key, Count] : std::exchange(Unpacked, {})) {
    auto [Object, From, To, RunEnd] = Key;
    Others[Object].Traces.push_back({{From, To, RunEnd}, Count});
  }
  for (auto &[Index, Other] : Others) {
    std::ranges::sort(Other.Traces);
    Objects[Index].add(Other);
  }
  return Objects;
}

} // namespace zbrs
