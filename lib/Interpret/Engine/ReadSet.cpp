//===- ReadSet.cpp - The bytes that a run relied on -----------------------===//

#include "ReadSet.h"

#include <climits>
#include <cstring>

namespace zbrs::lookahead {

static uint64_t pageOf(uint64_t Address) { return Address >> 12; }

/// Returns how much of Buffer could be filled.
size_t ReadSet::readExtents(pid_t Tid) {
  size_t Size = 0;
  Ranges.clear();
  for (Extent &Each : Extents) {
    Each.BufferOffset = Size;
    Ranges.push_back(
        {reinterpret_cast<void *>(Each.Start), Each.End - Each.Start});
    Size += Each.End - Each.Start;
  }
  Buffer.resize(std::max(Buffer.size(), Size));

  size_t Filled = 0;
  for (size_t First = 0;
       First < Ranges.size() && Filled == Extents[First].BufferOffset;
       First += IOV_MAX) {
    iovec Into{&Buffer[Filled], Size - Filled};
    size_t Count = std::min<size_t>(IOV_MAX, Ranges.size() - First);
    Filled += std::max<ssize_t>(
        0, ::process_vm_readv(Tid, &Into, 1, &Ranges[First], Count, 0));
  }
  return Filled;
}

void ReadSet::forEachStale(pid_t Tid,
                           llvm::function_ref<void(const Item &)> Visit) {
  Extents.clear();
  ExtentOfPage.clear();
  for (const Item &Each : Items) {
    uint64_t End = Each.Address + Each.Bytes.size();
    auto [Entry, IsNew] =
        ExtentOfPage.try_emplace(pageOf(Each.Address), Extents.size());
    if (IsNew)
      Extents.push_back({Each.Address, End});
    Extent &Cover = Extents[Entry->second];
    Cover.Start = std::min(Cover.Start, Each.Address);
    Cover.End = std::max(Cover.End, End);
  }

  size_t Filled = readExtents(Tid);
  for (const Item &Each : Items) {
    const Extent &Cover = Extents[ExtentOfPage.at(pageOf(Each.Address))];
    size_t Offset = Cover.BufferOffset + (Each.Address - Cover.Start);
    if (Offset + Each.Bytes.size() > Filled ||
        std::memcmp(&Buffer[Offset], Each.Bytes.data(), Each.Bytes.size()) != 0)
      Visit(Each);
  }
}

} // namespace zbrs::lookahead
