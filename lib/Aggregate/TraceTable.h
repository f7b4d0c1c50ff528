//===- TraceTable.h - Count one thread's traces ---------------------------===//
//
// Every branch of a recording comes through here, and a large program has more
// traces than the near caches hold. So each takes 16 bytes with its count, and
// they are counted in batches, after their slots have been fetched.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_AGGREGATE_TRACETABLE_H
#define ZBRS_LIB_AGGREGATE_TRACETABLE_H

#include "zbrs/Support/HugePages.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace zbrs {

/// A trace in terms of PlaceCodes. These sort as their traces do.
struct CodedTrace {
  uint64_t Ends; ///< From, then To. Zero in a free slot.
  uint32_t Rest; ///< The end of the run, then whether it was mispredicted.
  /// In 16 bits each: the count outside the half of SampleSplit, and above that
  /// the count inside it.
  uint32_t Count;

  uint64_t inHalf() const { return Count >> 16; }
  uint64_t taken() const { return inHalf() + uint16_t(Count); }
  uint32_t from() const { return Ends >> 32; }
  uint32_t to() const { return Ends; }
  uint32_t runEnd() const { return Rest >> 1; }
  bool isMispredicted() const { return Rest & 1; }
};

class TraceTable {
public:
  /// Keeps the table's state in registers while it adds some traces.
  class Adder {
  public:
    /// \p Limit is at most MaxAtOnce.
    Adder(TraceTable &Table, size_t Limit) : Table(Table) {
      if (Table.BatchSize + Limit > Table.Batch.size())
        Table.countBatch();
      Next = &Table.Batch[Table.BatchSize];
      Slots = Table.Slots.data();
      Shift = Table.Shift;
      HalfBit = uint32_t(Table.IsInHalf) << 31;
    }
    Adder(const Adder &) = delete;
    ~Adder() { Table.BatchSize = Next - Table.Batch.data(); }

    void add(uint64_t From, uint64_t To, uint32_t RunEnd, bool IsMispredicted) {
      CodedTrace Key{From << 32 | To, 2 * RunEnd + IsMispredicted};
      Key.Count = homeOf(Key, Shift);
      __builtin_prefetch(&Slots[Key.Count]);
      Key.Count |= HalfBit;
      *Next++ = Key;
    }

  private:
    TraceTable &Table;
    CodedTrace *Next;
    const CodedTrace *Slots;
    unsigned Shift;
    uint32_t HalfBit;
  };
  static constexpr size_t MaxAtOnce = 32;

  /// Each trace that is added from now on counts this many times.
  void setWeight(uint16_t NewWeight) {
    if (NewWeight != Weight) [[unlikely]] {
      countBatch();
      Weight = NewWeight;
    }
  }
  uint64_t weight() const { return Weight; }

  /// Whether the traces that are added from now on are in the half.
  bool IsInHalf = false;

  /// Whether it is time to take the counts, which bounds a thread's memory.
  bool isFull() const;
  size_t size() const { return Used; }
  /// Shows the traces to \p Take, sorted, and empties the table. A trace whose
  /// count needs more than 16 bits is there several times.
  void drain(llvm::function_ref<void(std::span<const CodedTrace>)> Take);

private:
  using SlotArray = std::vector<CodedTrace, HugePageAllocator<CodedTrace>>;

  static size_t homeOf(const CodedTrace &Key, unsigned Shift) {
    constexpr uint64_t Golden = 0x9e3779b97f4a7c15, Other = 0x6659fd93;
    return (Key.Ends + Key.Rest * Other) * Golden >> Shift;
  }

  CodedTrace &insert(CodedTrace Counted, size_t Index);
  void countBatch();
  void grow();

  static constexpr unsigned FirstBits = 13;
  SlotArray Slots = SlotArray(1 << FirstBits);
  unsigned Shift = 64 - FirstBits;
  size_t Used = 0;
  /// Counts that have been moved out of their slots, lest they overflow.
  std::vector<CodedTrace> Spilled;
  uint32_t Weight = 1;
  /// Count is the slot to try first, with IsInHalf as its highest bit.
  std::array<CodedTrace, 4 * MaxAtOnce> Batch;
  size_t BatchSize = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_TRACETABLE_H
