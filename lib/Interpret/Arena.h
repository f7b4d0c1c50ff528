//===- Arena.h - Memory for decoded code ----------------------------------===//

#ifndef ZBRS_LIB_INTERPRET_ARENA_H
#define ZBRS_LIB_INTERPRET_ARENA_H

#include "zbrs/Support/HugePages.h"

#include "llvm/Support/Allocator.h"

namespace zbrs::x86 {

struct HugeSlabAllocator {
  // NOLINTBEGIN(readability-identifier-naming): LLVM's interface.
  void *Allocate(size_t Size, size_t) { return allocateHugePages(Size); }
  void Deallocate(const void *Slab, size_t Size, size_t) {
    freeHugePages(Slab, Size);
  }
  // NOLINTEND(readability-identifier-naming)
};

using CodeArena = llvm::BumpPtrAllocatorImpl<HugeSlabAllocator, HugePageSize>;

} // namespace zbrs::x86

#endif // ZBRS_LIB_INTERPRET_ARENA_H
