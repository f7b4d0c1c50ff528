//===- HugePages.cpp - Memory for tables that are read at random ----------===//

#include "zbrs/Support/HugePages.h"

#include "llvm/Support/MemAlloc.h"

#include <sys/mman.h>

namespace zbrs {

void *allocateHugePages(size_t Size) {
  void *Memory = llvm::allocate_buffer(Size, HugePageSize);
  ::madvise(Memory, Size, MADV_HUGEPAGE);
  return Memory;
}

void freeHugePages(const void *Memory, size_t Size) {
  llvm::deallocate_buffer(const_cast<void *>(Memory), Size, HugePageSize);
}

} // namespace zbrs
