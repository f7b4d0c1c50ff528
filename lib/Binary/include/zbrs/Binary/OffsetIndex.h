//===- OffsetIndex.h - Finding items by offset without a search -----------===//

#ifndef ZBRS_BINARY_OFFSETINDEX_H
#define ZBRS_BINARY_OFFSETINDEX_H

#include "zbrs/Support/CountBits.h"

#include <cstdint>
#include <vector>

namespace zbrs {

/// Counts the items below an offset, at a cost of two bits per offset.
class OffsetIndex {
public:
  OffsetIndex() = default;

  /// Each of \p Items has an Offset of its own, below \p Size.
  template <typename Item>
  OffsetIndex(const std::vector<Item> &Items, uint32_t Size)
      : Groups(Size / GroupSize + 1) {
    for (const Item &Next : Items)
      Groups[Next.Offset / GroupSize].Present |= bitOf(Next.Offset);
    uint32_t Count = 0;
    for (Group &Next : Groups) {
      Next.Before = Count;
      Count += countBits(Next.Present);
    }
  }

  bool covers(uint64_t Offset) const {
    return Offset / GroupSize < Groups.size();
  }

  bool contains(uint32_t Offset) const {
    return covers(Offset) &&
           (Groups[Offset / GroupSize].Present & bitOf(Offset));
  }

  uint32_t countBelow(uint32_t Offset) const {
    const Group &Home = Groups[Offset / GroupSize];
    return Home.Before + countBits(Home.Present & (bitOf(Offset) - 1));
  }

private:
  static constexpr uint32_t GroupSize = 64;

  struct Group {
    uint64_t Present;
    uint32_t Before;
  };

  static uint64_t bitOf(uint32_t Offset) {
    return uint64_t(1) << Offset % GroupSize;
  }

  std::vector<Group> Groups;
};

} // namespace zbrs

#endif // ZBRS_BINARY_OFFSETINDEX_H
