//===- Memory.cpp - A private copy of a process's memory ------------------===//

#include "Memory.h"

#include "BlockCache.h"

#include <algorithm>
#include <unistd.h>

namespace zbrs::lookahead {

void Memory::reset(const Process &NewTarget, size_t MaxKept) {
  Target = NewTarget;
  constexpr uint64_t RunsPerCheck = 32;
  ++NumRuns;
  IsTrusting = NumRuns % RunsPerCheck && NumRuns > DistrustedUntil;
  if (Kept.size() * FrameSize > MaxKept)
    Kept.clear();
  NumLines = NumPages = NumPooled = 0;
  Recent.fill(nullptr);
  Frames.clear();
  OriginalLines.Reset();
}

const Region *Memory::findRegion(uint64_t Address) const {
  auto Found =
      std::ranges::upper_bound(Target.Regions, Address, {}, &Region::End);
  return Found != Target.Regions.end() && Found->Start <= Address ? &*Found
                                                                  : nullptr;
}

bool Memory::read(uint64_t Number, uint8_t *Into) const {
  if (Target.MemoryFile >= 0)
    return ::pread(Target.MemoryFile, Into, FrameSize,
                   off_t(Number * FrameSize)) == FrameSize;
  iovec To{Into, FrameSize};
  iovec From{reinterpret_cast<void *>(Number * FrameSize), FrameSize};
  return ::process_vm_readv(Target.Tid, &To, 1, &From, 1, 0) == FrameSize;
}

Memory::Frame *Memory::findKept(const Region &Home, uint64_t Number) {
  std::unique_ptr<Frame> &Known = Kept[cacheKey(Home, Number * FrameSize)];
  // One file that is mapped twice must not share a frame within a run.
  if (Known && Frames.lookup(Known->Number) == Known.get())
    return nullptr;
  if (Known && trusts(Home))
    return Known.get();
  auto Fresh = std::make_unique<Frame>();
  if (!read(Number, Fresh->Bytes.data()))
    return nullptr;
  if (Known && Known->Bytes != Fresh->Bytes)
    distrust();
  Known = std::move(Fresh);
  return Known.get();
}

Memory::Frame *Memory::fetch(uint64_t Address) {
  uint64_t Number = Address / FrameSize;
  Frame *&Slot = Recent[Number % Recent.size()];
  if (Slot && Slot->Number == Number)
    return Slot;
  if (Frame *Known = Frames.lookup(Number))
    return Slot = Known;

  const Region *Home = findRegion(Address);
  if (!Home)
    return nullptr;
  Frame *Found = Home->IsStable ? findKept(*Home, Number) : nullptr;
  if (!Found) {
    if (NumPooled == Pool.size())
      Pool.push_back(std::make_unique<Frame>());
    if (!read(Number, Pool[NumPooled]->Bytes.data()))
      return nullptr;
    Found = Pool[NumPooled++].get();
  }

  Frame &New = *Found;
  New.Number = Number;
  New.TouchedLines = 0;
  New.IsWritable = Home->IsWritable;
  New.MayChange = Home->IsShared || (Target.IsShared && Home->IsWritable);
  New.IsDirty = false;
  if (std::exchange(New.HasUnknown, false))
    New.Unknown.reset();
  return Slot = Frames[Number] = &New;
}

/// Calls Visit(frame, offset in it, offset in the access, size) for each part
/// of an access, as long as that returns true.
template <typename Visitor>
bool Memory::forEachLine(uint64_t Address, unsigned Size, Visitor Visit) {
  for (unsigned Done = 0; Done < Size;) {
    uint64_t At = Address + Done;
    Frame *Home = fetch(At);
    if (!Home)
      return false;
    unsigned Offset = At % FrameSize, Line = Offset / LineSize;
    if (!(Home->TouchedLines >> Line & 1)) {
      NumPages += !(Home->TouchedLines >> (Line - Line % LinesInPage) &
                    llvm::maskTrailingOnes<uint64_t>(LinesInPage));
      Home->TouchedLines |= uint64_t(1) << Line;
      ++NumLines;
      if (Home->MayChange) {
        auto *Original = OriginalLines.Allocate<uint8_t>(LineSize);
        std::copy_n(&Home->Bytes[Line * LineSize], LineSize, Original);
        Reads.add({At - At % LineSize, {Original, LineSize}, Branches.size()});
      }
    }
    unsigned Length = std::min(Size - Done, LineSize - Offset % LineSize);
    if (!Visit(*Home, Offset, Done, Length))
      return false;
    Done += Length;
  }
  return true;
}

Memory::Load Memory::loadSlowly(uint64_t Address, unsigned Size,
                                uint8_t *Into) {
  Load Result = Load::Known;
  auto Copy = [&](Frame &Home, unsigned Offset, unsigned Done,
                  unsigned Length) {
    std::memcpy(Into + Done, &Home.Bytes[Offset], Length);
    for (unsigned I = 0; Home.HasUnknown && I < Length; ++I)
      if (Home.Unknown[Offset + I])
        Result = Load::Unknown;
    return true;
  };
  return forEachLine(Address, Size, Copy) ? Result : Load::Inaccessible;
}

bool Memory::storeSlowly(uint64_t Address, unsigned Size, const uint8_t *From) {
  auto Copy = [&](Frame &Home, unsigned Offset, unsigned Done,
                  unsigned Length) {
    if (!Home.IsWritable)
      return false;
    Home.IsDirty = true;
    Home.HasUnknown |= !From;
    if (From)
      std::memcpy(&Home.Bytes[Offset], From + Done, Length);
    for (unsigned I = 0; Home.HasUnknown && I < Length; ++I)
      Home.Unknown[Offset + I] = !From;
    return true;
  };
  return forEachLine(Address, Size, Copy);
}

std::span<uint8_t> Memory::readCode(uint64_t Address, std::span<uint8_t> Into) {
  size_t Done = 0;
  while (Frame *Home = Done < Into.size() ? fetch(Address + Done) : nullptr) {
    size_t Offset = (Address + Done) % FrameSize;
    size_t Length = std::min(Into.size() - Done, FrameSize - Offset);
    std::memcpy(&Into[Done], &Home->Bytes[Offset], Length);
    Done += Length;
  }
  return Into.first(Done);
}

bool Memory::isDirty(uint64_t Address) const {
  const Frame *Home = Frames.lookup(Address / FrameSize);
  return Home && Home->IsDirty;
}

} // namespace zbrs::lookahead
