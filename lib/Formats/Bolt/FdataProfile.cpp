//===- FdataProfile.cpp - Counts by function name -------------------------===//

#include "zbrs/Formats/Bolt/FdataProfile.h"

#include "llvm/Support/MathExtras.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <numeric>

namespace zbrs {

/// Orders as FdataLocation does, in one comparison.
static uint64_t keyOf(FdataLocation Place) {
  return uint64_t(Place.Name) << 32 | Place.Offset;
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

/// Sorts \p Values, drops repeats, and returns the new index of each.
template <typename Value>
static std::vector<uint32_t> renumber(std::vector<Value> &Values) {
  std::vector<Value> Any = std::exchange(Values, {});
  std::vector<uint32_t> Order(Any.size());
  std::iota(Order.begin(), Order.end(), 0);
  std::ranges::sort(Order, {},
                    [&](uint32_t Old) -> const Value & { return Any[Old]; });
  std::vector<uint32_t> NewIndex(Order.size());
  for (uint32_t Old : Order) {
    if (Values.empty() || Values.back() != Any[Old])
      Values.push_back(std::move(Any[Old]));
    NewIndex[Old] = Values.size() - 1;
  }
  return NewIndex;
}

static void forEachPlace(FdataRecords &Parts, auto Visit) {
  auto VisitAll = [&](auto &...Places) { (Visit(Places), ...); };
  for (BranchRecord &Record : Parts.Branches)
    VisitAll(Record.From, Record.To);
  for (SampleRecord &Record : Parts.Samples)
    VisitAll(Record.At);
  for (LoadRecord &Record : Parts.Loads)
    VisitAll(Record.Instruction, Record.Data);
}

FdataProfile::FdataProfile(FdataRecords AnyParts) : Parts(std::move(AnyParts)) {
  std::vector<uint32_t> NewName = renumber(Parts.Names);
  std::vector<uint32_t> NewBare = renumber(Parts.BarePlaces);
  forEachPlace(Parts, [&](FdataLocation &Place) {
    if (Place.isKnown())
      Place.Name = NewName[Place.Name];
    else if (Place.Offset)
      Place.Offset = NewBare[Place.Offset - 1] + 1;
  });
  coalesce(Parts.Branches);
  coalesce(Parts.Samples);
  coalesce(Parts.Loads);
  std::ranges::sort(Parts.Events);
  Parts.Events.erase(std::ranges::unique(Parts.Events).begin(),
                     Parts.Events.end());
}

} // namespace zbrs
