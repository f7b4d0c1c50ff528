//===- Memory.h - A private copy of a process's memory --------------------===//
//
// Memory is fetched a frame at a time, on first use. Stores go to the copy, and
// each byte of it is known or unknown. The copy lasts for one run, but for the
// frames of stable regions.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_INTERPRET_ENGINE_MEMORY_H
#define ZBRS_LIB_INTERPRET_ENGINE_MEMORY_H

#include "ReadSet.h"

#include "zbrs/Interpret/Run.h"

#include "llvm/Support/Allocator.h"

#include <bitset>
#include <cstring>

namespace zbrs::lookahead {

class Memory {
public:
  /// The widest access, and the least size of the buffer for any.
  static constexpr unsigned MaxAccess = 64;

  enum class Load { Known, Unknown, Inaccessible };

  /// \p Branches is the list that the run adds to.
  Memory(ReadSet &Reads, const std::vector<perf::BranchEntry> &Branches)
      : Reads(Reads), Branches(Branches) {}

  /// Begins a run. The frames that are kept go if they exceed \p MaxKept bytes.
  void reset(const Process &NewTarget, size_t MaxKept);

  /// Whether this run is to take what was read of \p Home earlier on trust.
  bool trusts(const Region &Home) const { return Home.IsStable && IsTrusting; }

  /// Call if a stable region was found to have changed. Trust ends for a while.
  void distrust() { DistrustedUntil = NumRuns + 1000; }
  const Region *findRegion(uint64_t Address) const;

  Load load(uint64_t Address, unsigned Size, uint8_t *Into) {
    Frame *Home = findWarm(Address, Size);
    if (!Home || Home->HasUnknown)
      return loadSlowly(Address, Size, Into);
    const uint8_t *From = &Home->Bytes[Address % FrameSize];
    if (Size <= 8)
      std::memcpy(Into, From, 8);
    else
      std::memcpy(Into, From, MaxAccess);
    return Load::Known;
  }

  /// Stores unknown bytes if \p From is null. Returns false if it would fault.
  bool store(uint64_t Address, unsigned Size, const uint8_t *From) {
    Frame *Home = findWarm(Address, Size);
    if (!Home || !Home->IsDirty || Home->HasUnknown || !From)
      return storeSlowly(Address, Size, From);
    uint8_t *Into = &Home->Bytes[Address % FrameSize];
    if (Size == 8)
      std::memcpy(Into, From, 8);
    else if (Size == 4)
      std::memcpy(Into, From, 4);
    else
      std::memcpy(Into, From, Size);
    return true;
  }

  /// Fills as much of \p Into as can be read, and returns that part.
  std::span<uint8_t> readCode(uint64_t Address, std::span<uint8_t> Into);
  /// Whether the run has stored near \p Address.
  bool isDirty(uint64_t Address) const;

  /// The numbers of cache lines and of pages that the run has used as data.
  uint64_t touchedLines() const { return NumLines; }
  uint64_t touchedPages() const { return NumPages; }

private:
  static constexpr unsigned FrameSize = 4096; ///< What is fetched at once.
  static constexpr unsigned LineSize = 64;
  static constexpr unsigned LinesInPage = 32; ///< In the model of time.

  struct Frame {
    uint64_t Number;
    uint64_t TouchedLines;
    bool IsWritable;
    bool MayChange;
    bool IsDirty;
    bool HasUnknown;
    /// The padding lets every load copy a fixed size.
    std::array<uint8_t, FrameSize + MaxAccess> Bytes;
    std::bitset<FrameSize> Unknown;
  };

  /// Returns the frame if the access lies in one line that was touched before.
  Frame *findWarm(uint64_t Address, unsigned Size) const {
    Frame *Home = Recent[Address / FrameSize % Recent.size()];
    bool IsWarm = Home && Home->Number == Address / FrameSize &&
                  Address % LineSize + Size <= LineSize &&
                  Home->TouchedLines >> (Address % FrameSize / LineSize) & 1;
    return IsWarm ? Home : nullptr;
  }

  bool read(uint64_t Number, uint8_t *Into) const;
  Frame *findKept(const Region &Home, uint64_t Number);
  Frame *fetch(uint64_t Address);
  template <typename Visitor>
  bool forEachLine(uint64_t Address, unsigned Size, Visitor Visit);
  Load loadSlowly(uint64_t Address, unsigned Size, uint8_t *Into);
  bool storeSlowly(uint64_t Address, unsigned Size, const uint8_t *From);

  ReadSet &Reads;
  const std::vector<perf::BranchEntry> &Branches;
  Process Target{};
  uint64_t NumLines = 0;
  uint64_t NumPages = 0;
  uint64_t NumRuns = 0;
  uint64_t DistrustedUntil = 0;
  bool IsTrusting = false;
  std::array<Frame *, 1024> Recent{};
  llvm::DenseMap<uint64_t, Frame *> Frames;
  std::vector<std::unique_ptr<Frame>> Pool;
  size_t NumPooled = 0; ///< Those in use.
  /// By the cache key of their first byte.
  llvm::DenseMap<uint64_t, std::unique_ptr<Frame>> Kept;
  llvm::BumpPtrAllocator OriginalLines;
};

} // namespace zbrs::lookahead

#endif // ZBRS_LIB_INTERPRET_ENGINE_MEMORY_H
