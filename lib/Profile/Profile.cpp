//===- Profile.cpp - Counts by function name ------------------------------===//

#include "zbrs/Profile/Profile.h"

#include "llvm/Support/MathExtras.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <numeric>

namespace zbrs {

/// Orders as Location does, in one comparison.
static uint64_t keyOf(Location Place) {
  return uint64_t(Place.Function) << 32 | Place.Offset;
}
static auto keyOf(const BranchRecord &R) {
  return std::pair(keyOf(R.From), keyOf(R.To));
}
static auto keyOf(const SampleRecord &R) { return R.At; }
static auto keyOf(const LoadRecord &R) {
  return std::pair(R.Instruction, R.Data);
}

/// Sorts \p Records and adds up those with the same key.
template <typename Record> static void coalesce(std::vector<Record> &Records) {
  tbb::parallel_sort(Records, [](const Record &Left, const Record &Right) {
    return keyOf(Left) < keyOf(Right);
  });
  size_t Kept = 0;
  for (const Record &Next : Records) {
    if (!Kept || keyOf(Records[Kept - 1]) != keyOf(Next)) {
      Records[Kept++] = Next;
      continue;
    }
    Record &Sum = Records[Kept - 1];
    Sum.Count = llvm::SaturatingAdd(Sum.Count, Next.Count);
    if constexpr (std::is_same_v<Record, BranchRecord>)
      Sum.Mispredicted =
          llvm::SaturatingAdd(Sum.Mispredicted, Next.Mispredicted);
  }
  Records.resize(Kept);
}

void ProfileParts::forEachLocation(llvm::function_ref<void(Location &)> Visit) {
  auto VisitKnown = [&](auto &...Places) {
    ((Places.isKnown() ? Visit(Places) : void()), ...);
  };
  for (BranchRecord &Record : Branches)
    VisitKnown(Record.From, Record.To);
  for (SampleRecord &Record : Samples)
    VisitKnown(Record.At);
  for (LoadRecord &Record : Loads)
    VisitKnown(Record.Instruction, Record.Data);
}

Profile::Profile(ProfileParts AnyParts) : Parts(std::move(AnyParts)) {
  std::vector<std::string> AnyNames = std::exchange(Parts.Names, {});
  std::vector<uint32_t> Order(AnyNames.size());
  std::iota(Order.begin(), Order.end(), 0);
  std::ranges::sort(Order, {},
                    [&](uint32_t Old) { return StringRef(AnyNames[Old]); });
  std::vector<uint32_t> NewIndex(Order.size());
  for (uint32_t Old : Order) {
    if (Parts.Names.empty() || Parts.Names.back() != AnyNames[Old])
      Parts.Names.push_back(std::move(AnyNames[Old]));
    NewIndex[Old] = Parts.Names.size() - 1;
  }
  Parts.forEachLocation(
      [&](Location &Place) { Place.Function = NewIndex[Place.Function]; });
  coalesce(Parts.Branches);
  coalesce(Parts.Samples);
  coalesce(Parts.Loads);
  std::ranges::sort(Parts.Events);
  Parts.Events.erase(std::ranges::unique(Parts.Events).begin(),
                     Parts.Events.end());
}

} // namespace zbrs
