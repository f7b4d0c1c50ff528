//===- Profile.cpp - Branch counts by function name -----------------------===//

#include "zbrs/Profile/Profile.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>

namespace zbrs {

void coalesce(std::vector<BranchRecord> &Records) {
  auto Ends = [](const BranchRecord &Record) {
    return std::pair(Record.From, Record.To);
  };
  std::ranges::sort(Records, {}, Ends);
  size_t Kept = 0;
  for (const BranchRecord &Record : Records) {
    if (!Kept || Ends(Records[Kept - 1]) != Ends(Record)) {
      Records[Kept++] = Record;
      continue;
    }
    BranchRecord &Sum = Records[Kept - 1];
    Sum.Count = llvm::SaturatingAdd(Sum.Count, Record.Count);
    Sum.Mispredicted =
        llvm::SaturatingAdd(Sum.Mispredicted, Record.Mispredicted);
  }
  Records.resize(Kept);
}

Profile::Profile(std::vector<std::string> AnyNames,
                 std::vector<BranchRecord> AnyRecords)
    : Records(std::move(AnyRecords)) {
  std::vector<uint32_t> Order(AnyNames.size());
  std::iota(Order.begin(), Order.end(), 0);
  std::ranges::sort(Order, {},
                    [&](uint32_t Old) { return StringRef(AnyNames[Old]); });
  std::vector<uint32_t> NewIndex(Order.size());
  for (uint32_t Old : Order) {
    if (Names.empty() || Names.back() != AnyNames[Old])
      Names.push_back(std::move(AnyNames[Old]));
    NewIndex[Old] = Names.size() - 1;
  }
  for (BranchRecord &Record : Records)
    for (Location *End : {&Record.From, &Record.To})
      if (End->isKnown())
        End->Function = NewIndex[End->Function];
  coalesce(Records);
}

} // namespace zbrs
