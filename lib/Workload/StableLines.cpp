//===- StableLines.cpp - The lines that every run has ---------------------===//

#include "StableLines.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace zbrs {

uint64_t StableLines::countLines(const Entries &List) {
  uint64_t Lines = 0;
  for (const Entry &Each : List)
    Lines += Each.Lines;
  return Lines;
}

StableLines::Entries StableLines::listEntries(const Passages &Run) const {
  Entries List;
  List.reserve(Run.size());
  uint64_t Start = 0;
  for (const Passage &Each : Run) {
    List.push_back(
        {Each, Start,
         IsByPosition ? combineHashes(Start, Each.Hash) : Each.Hash});
    Start += Each.Lines;
  }
  return List;
}

StableLines::Frequencies StableLines::countKeys(Runs All) const {
  constexpr size_t MaxKeys = 1 << 19;
  Frequencies Result;
  for (const Passages *Run : All) {
    // A key absent from the first run is not stable, so a full table skips it.
    bool HasRoom = Result.size() < MaxKeys;
    std::unordered_map<uint64_t, uint32_t> Counts;
    for (const Entry &Each : listEntries(*Run))
      if (HasRoom || Result.contains(Each.Key))
        ++Counts[Each.Key];
    for (auto [Key, Count] : Counts) {
      Frequency &Sum = Result[Key];
      Sum = {Sum.Runs + 1, std::min(Sum.Least, Count),
             std::max(Sum.Most, Count)};
    }
  }
  return Result;
}

bool StableLines::isStable(const Entry &Each) const {
  auto Found = InOld.find(Each.Key);
  return Found != InOld.end() && Found->second.Runs == OldRunCount &&
         Found->second.Least == Found->second.Most;
}

StableLines::Entries StableLines::listStable(const Passages &Run) const {
  Entries List = listEntries(Run);
  std::erase_if(List, [&](const Entry &Each) { return !isStable(Each); });
  return List;
}

void StableLines::learn(Runs OldRuns, bool ByPosition) {
  IsByPosition = ByPosition;
  InOld = countKeys(OldRuns);
  Stable = listStable(*OldRuns.front());
  IsOrdered = llvm::all_of(OldRuns, [&](const Passages *Run) {
    return std::ranges::equal(Stable, listStable(*Run), {}, &Entry::Key,
                              &Entry::Key);
  });
}

void StableLines::noteVaryingShapes(Runs OldRuns) {
  for (const Passages *Run : OldRuns)
    for (const Entry &Each : listEntries(*Run))
      if (Each.Shape && !isStable(Each)) {
        VaryingShapes.insert(Each.Shape);
        if (auto Found = InOld.find(Each.Key);
            Found != InOld.end() && Found->second.Runs > 1)
          RecurringShapes.insert(Each.Shape);
      }
}

StableLines::StableLines(Runs OldRuns, Runs NewRuns)
    : OldRunCount(OldRuns.size()), NewRunCount(NewRuns.size()) {
  auto LengthOf = [&](const Passages *Run) {
    return countLines(listEntries(*Run));
  };
  if (llvm::all_equal(llvm::map_to_vector(OldRuns, LengthOf)))
    FixedLength = LengthOf(OldRuns.front());

  // Matching by position tells a result "0" from a timing "0", but fails if a
  // varying line moves. Use it unless it leaves fewer lines to compare.
  learn(OldRuns, /*ByPosition=*/false);
  if (FixedLength && IsOrdered) {
    uint64_t ByContent = countCompared();
    learn(OldRuns, /*ByPosition=*/true);
    if (countCompared() < ByContent)
      learn(OldRuns, /*ByPosition=*/false);
  }
  noteVaryingShapes(OldRuns);
  InNew = countKeys(NewRuns);

  // A coarse clock's reading can match in all old runs by chance. Ignore such a
  // line if only some new runs have it; a wrong result would be in none.
  std::erase_if(Stable, [&](const Entry &Each) {
    auto Found = InNew.find(Each.Key);
    return RecurringShapes.contains(Each.Shape) && Found != InNew.end() &&
           Found->second.Runs < NewRunCount;
  });
}

const StableLines::Entry *StableLines::findMissing(const Entries &Run) const {
  if (IsOrdered) {
    auto Next = Stable.begin();
    for (const Entry &Each : Run)
      if (Next != Stable.end() && Next->Key == Each.Key)
        ++Next;
    return Next == Stable.end() ? nullptr : &*Next;
  }
  std::unordered_map<uint64_t, int64_t> Counts;
  for (const Entry &Each : Run)
    ++Counts[Each.Key];
  for (const Entry &Each : Stable)
    if (--Counts[Each.Key] < 0)
      return &Each;
  return nullptr;
}

/// Finds a line that every new run adds. Skips lines that match a varying line
/// except in their numbers, such as timings.
const StableLines::Entry *StableLines::findAdded(const Entries &Run) const {
  for (const Entry &Each : Run) {
    auto Was = InOld.find(Each.Key), Is = InNew.find(Each.Key);
    if (Each.Shape && !VaryingShapes.contains(Each.Shape) &&
        Is != InNew.end() && Is->second.Runs == NewRunCount &&
        Is->second.Least > (Was == InOld.end() ? 0 : Was->second.Most))
      return &Each;
  }
  return nullptr;
}

std::optional<LineDifference>
StableLines::findDifference(const Passages &Run) const {
  Entries List = listEntries(Run);
  if (const Entry *Missing = findMissing(List))
    return LineDifference{Missing->Start, IsByPosition
                                              ? std::optional(Missing->Start)
                                              : std::nullopt};
  if (const Entry *Added = findAdded(List))
    return LineDifference{std::nullopt, Added->Start};
  if (FixedLength && countLines(List) != *FixedLength)
    return LineDifference();
  return std::nullopt;
}

} // namespace zbrs
