//===- Arena.h - Memory for decoded code ----------------------------------===//

#ifndef ZBRS_ARENA_H
#define ZBRS_ARENA_H

#include "llvm/Support/Allocator.h"

#include <sys/mman.h>

namespace zbrs::x86 {

/// Decoded code is large and read at random, so it gains from huge pages.
struct HugePageAllocator {
  static constexpr size_t PageSize = 2 << 20;

  // NOLINTBEGIN(readability-identifier-naming): LLVM's interface.
  void *Allocate(size_t Size, size_t) {
    void *Slab = llvm::allocate_buffer(Size, PageSize);
    ::madvise(Slab, Size, MADV_HUGEPAGE);
    return Slab;
  }
  void Deallocate(const void *Slab, size_t Size, size_t) {
    llvm::deallocate_buffer(const_cast<void *>(Slab), Size, PageSize);
  }
  // NOLINTEND(readability-identifier-naming)
};

using CodeArena =
    llvm::BumpPtrAllocatorImpl<HugePageAllocator, HugePageAllocator::PageSize>;

} // namespace zbrs::x86

#endif // ZBRS_ARENA_H
