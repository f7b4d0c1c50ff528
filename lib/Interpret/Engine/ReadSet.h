//===- ReadSet.h - The bytes that a run relied on -------------------------===//
//
// A run uses code that was decoded long ago, and data that other threads may be
// writing. Reading all of it again afterwards takes one system call, where
// checking each page on first use would take one for each.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_INTERPRET_ENGINE_READSET_H
#define ZBRS_LIB_INTERPRET_ENGINE_READSET_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <span>
#include <sys/types.h>
#include <sys/uio.h>
#include <vector>

namespace zbrs::lookahead {

class ReadSet {
public:
  struct Item {
    uint64_t Address;
    std::span<const uint8_t> Bytes;
    /// How many branches the run had taken before it relied on them.
    size_t BranchesBefore;
  };

  void clear() { Items.clear(); }
  void add(const Item &Reads) { Items.push_back(Reads); }

  /// Visits the items that the process no longer agrees with.
  void forEachStale(pid_t Tid, llvm::function_ref<void(const Item &)> Visit);

private:
  /// The range that covers all items which begin in one page.
  struct Extent {
    uint64_t Start;
    uint64_t End;
    size_t BufferOffset = 0;
  };

  size_t readExtents(pid_t Tid);

  std::vector<Item> Items;
  std::vector<Extent> Extents;
  llvm::DenseMap<uint64_t, size_t> ExtentOfPage;
  std::vector<iovec> Ranges;
  std::vector<uint8_t> Buffer;
};

} // namespace zbrs::lookahead

#endif // ZBRS_LIB_INTERPRET_ENGINE_READSET_H
