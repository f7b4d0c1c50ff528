//===- TraceTable.h - Count one thread's traces ---------------------------===//
//
// Every branch of a recording comes through here, and a large program has more
// traces than the near caches hold. So nearly all are packed into 16 bytes with
// their count, and are counted in batches, after their slots have been fetched.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_AGGREGATE_TRACETABLE_H
#define ZBRS_LIB_AGGREGATE_TRACETABLE_H

#include "AddressSpace.h"

#include "zbrs/Counts/ObjectCounts.h"
#include "zbrs/Support/HugePages.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <map>

namespace zbrs {

using CountsByObject = std::map<ObjectIndex, ObjectCounts>;

class TraceTable {
public:
  void add(ObjectIndex Object, const Trace &Key, bool IsMispredicted) {
    std::optional<PackedTrace> Packed = pack(Object, Key, IsMispredicted);
    if (!Packed) [[unlikely]]
      return addUnpacked(Object, Key, IsMispredicted);
    size_t Home = homeOf(*Packed);
    __builtin_prefetch(&Slots[Home]);
    Packed->Count = Home;
    Batch[BatchSize++] = *Packed;
    if (BatchSize == Batch.size())
      countBatch();
  }

  /// Each trace that is added from now on counts this many times.
  void setWeight(uint16_t NewWeight) {
    if (NewWeight != Weight) [[unlikely]] {
      countBatch();
      Weight = NewWeight;
    }
  }
  uint64_t weight() const { return Weight; }

  /// Whether it is time to take the counts, which bounds a thread's memory.
  bool isFull() const;
  /// Empties the table.
  CountsByObject take();

private:
  /// Those of one object sort as their traces do.
  struct PackedTrace {
    uint64_t Ends; ///< From, then To.
    uint32_t Rest; ///< The object, the length of the run, and mispredicted.
    /// Zero in a free slot. In a batch, this is the slot to try first.
    uint32_t Count;
  };
  using SlotArray = std::vector<PackedTrace, HugePageAllocator<PackedTrace>>;

  static constexpr unsigned ObjectShift = 17;

  /// The markers among file offsets stay the highest values when they are cut
  /// short, and come back when their sign is extended.
  static std::optional<PackedTrace> pack(ObjectIndex Object, const Trace &Key,
                                         bool IsMispredicted) {
    uint64_t From = raw(Key.From), To = raw(Key.To), Run = raw(Key.RunEnd);
    bool Fits = llvm::isInt<32>(From) && llvm::isInt<32>(To) &&
                llvm::isUInt<32 - ObjectShift>(uint32_t(Object));
    Run -= isInFile(Key.RunEnd) ? To : 0;
    Fits &= Run <= INT16_MAX || !isInFile(Key.RunEnd);
    if (!Fits)
      return std::nullopt;
    return PackedTrace{From << 32 | uint32_t(To),
                       uint32_t(Object) << ObjectShift | uint16_t(Run) << 1 |
                           IsMispredicted};
  }
  static CountedTrace unpack(const PackedTrace &Packed);

  size_t homeOf(const PackedTrace &Packed) const {
    constexpr uint64_t Golden = 0x9e3779b97f4a7c15, Other = 0xd6e8feb86659fd93;
    return (Packed.Ends * Golden + Packed.Rest * Other) >> Shift;
  }

  void addUnpacked(ObjectIndex Object, const Trace &Key, bool IsMispredicted);
  PackedTrace &findSlot(const PackedTrace &Packed, size_t Home);
  void countBatch();
  void grow();

  static constexpr unsigned FirstBits = 12;
  SlotArray Slots = SlotArray(1 << FirstBits);
  unsigned Shift = 64 - FirstBits;
  size_t Used = 0;
  uint64_t Added = 0;
  uint32_t Weight = 1;
  std::array<PackedTrace, 64> Batch;
  size_t BatchSize = 0;

  boost::unordered_flat_map<
      std::tuple<ObjectIndex, FileOffset, FileOffset, FileOffset>, TraceCount>
      Unpacked;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_TRACETABLE_H
