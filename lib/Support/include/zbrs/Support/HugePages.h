//===- HugePages.h - Memory for tables that are read at random ------------===//

#ifndef ZBRS_SUPPORT_HUGEPAGES_H
#define ZBRS_SUPPORT_HUGEPAGES_H

#include <cstddef>

namespace zbrs {

constexpr size_t HugePageSize = 2 << 20;

/// Returns memory that the kernel may back with huge pages, which spare the
/// TLB. Give it to freeHugePages() with the same size.
void *allocateHugePages(size_t Size);
void freeHugePages(const void *Memory, size_t Size);

/// For standard containers.
template <typename T> struct HugePageAllocator {
  using value_type = T;

  T *allocate(size_t Count) {
    return static_cast<T *>(allocateHugePages(Count * sizeof(T)));
  }
  void deallocate(T *Items, size_t Count) {
    freeHugePages(Items, Count * sizeof(T));
  }
  friend bool operator==(HugePageAllocator, HugePageAllocator) = default;
};

} // namespace zbrs

#endif // ZBRS_SUPPORT_HUGEPAGES_H
