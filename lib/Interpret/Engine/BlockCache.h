//===- BlockCache.h - Decoded code, kept between runs ---------------------===//

#ifndef ZBRS_LIB_INTERPRET_ENGINE_BLOCKCACHE_H
#define ZBRS_LIB_INTERPRET_ENGINE_BLOCKCACHE_H

#include "zbrs/Interpret/Run.h"
#include "zbrs/Support/HugePages.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

namespace zbrs::lookahead {

struct HugeSlabAllocator {
  // NOLINTBEGIN(readability-identifier-naming): LLVM's interface.
  void *Allocate(size_t Size, size_t) { return allocateHugePages(Size); }
  void Deallocate(const void *Slab, size_t Size, size_t) {
    freeHugePages(Slab, Size);
  }
  // NOLINTEND(readability-identifier-naming)
};

using CodeArena = llvm::BumpPtrAllocatorImpl<HugeSlabAllocator, HugePageSize>;

/// Never 0, nor a key that DenseMap reserves.
inline uint64_t cacheKey(const Region &Home, uint64_t Address) {
  return (Address + Home.CacheBias) << 2 >> 2 | uint64_t(1) << 62;
}

/// A \p Block has a Key, which is 0 once it has been found stale.
template <typename Block> class BlockCache {
public:
  /// \p Decode takes an arena, and returns a block in it or null.
  Block *find(uint64_t Key, auto Decode) {
    Block *&Cached = Blocks[Key];
    if (Cached && Cached->Key == Key)
      return Cached;
    Cached = Decode(Arena);
    if (Cached)
      Cached->Key = Key;
    return Cached;
  }

  void invalidate(uint64_t Key) {
    if (Block *Cached = Blocks.lookup(Key))
      Cached->Key = 0;
  }

  /// Call between runs, as this may free every block.
  void trim(size_t MaxSize) {
    if (Arena.getBytesAllocated() > MaxSize) {
      Blocks.clear();
      Arena.Reset();
    }
  }

private:
  llvm::DenseMap<uint64_t, Block *> Blocks;
  CodeArena Arena;
};

} // namespace zbrs::lookahead

#endif // ZBRS_LIB_INTERPRET_ENGINE_BLOCKCACHE_H
