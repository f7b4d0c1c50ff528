//===- StackFolder.cpp - Turn one thread's branches into trace counts -----===//

#include "StackFolder.h"

namespace zbrs {

using perf::BranchEntry;

constexpr Place NoPlace{ObjectIndex::Anonymous, FileOffset::Unknown};

/// Counts an entry that is no retired user branch. The run that it interrupts
/// goes on after it, unless \p RunEnd is cleared.
inline bool StackFolder::isDropped(const BranchEntry &Entry, Place &RunEnd) {
  if (isKernel(Entry.From) || isKernel(Entry.To)) {
    tally(Totals.Kernel);
  } else if (Entry.isWrongPath()) {
    tally(Totals.WrongPath);
  } else if (!raw(Entry.From) || !raw(Entry.To)) {
    tally(Totals.Zero);
    RunEnd = NoPlace;
  } else {
    return false;
  }
  return true;
}

[[gnu::always_inline]] inline void StackFolder::count(const BranchEntry &Entry,
                                                      Place From, Place To,
                                                      FileOffset RunEnd) {
  auto Add = [&](ObjectIndex Object, Trace Key) {
    Traces.add(Object, Key, Entry.Flags & BranchEntry::MispredictedBit);
  };
  bool IsLocal = From.Object == To.Object;
  if (To.isInFile())
    Add(To.Object,
        {IsLocal ? From.Offset : FileOffset::Outside, To.Offset, RunEnd});
  if (From.isInFile() && !IsLocal)
    Add(From.Object,
        {From.Offset, FileOffset::Outside,
         RunEnd == FileOffset::Alone ? RunEnd : FileOffset::Unknown});
  tally(From.isInFile() || To.isInFile() ? Totals.Counted : Totals.Unmapped);
}

/// Handles a newest entry that equals the one before it (see Trace.h), and
/// returns the number of entries handled.
size_t StackFolder::addRepeatedNewest(const BranchStackView &Stack,
                                      Locator &Where) {
  if (Stack.size() < 2 || Stack[0].From != Stack[1].From ||
      Stack[0].To != Stack[1].To || Stack[1].isWrongPath())
    return 0;
  if (Place Unused; isDropped(Stack[0], Unused))
    return 1;
  Place From = Where.locate(Stack[0].From);
  Place To = Where.locate(Stack[0].To);
  if (From.Object == To.Object)
    count(Stack[0], From, To, FileOffset::Repeated);
  else
    tally(Totals.Repeated);
  return 1;
}

void StackFolder::addAlone(const SingleBranch &Branch, Locator &Where) {
  tally(Totals.Entries);
  Totals.HasPredictions = true;
  BranchEntry Entry{Branch.From, Branch.To.value_or(Branch.From),
                    Branch.IsMispredicted ? BranchEntry::MispredictedBit : 0};
  if (Place Unused; isDropped(Entry, Unused))
    return;
  Place From = Where.locate(Entry.From);
  Place NotTaken{From.Object, FileOffset::Unknown};
  count(Entry, From, Branch.To ? Where.locate(Entry.To) : NotTaken,
        FileOffset::Alone);
}

/// The common case of add(): counts the entries from \p First on that stay
/// within
/// \p Home, and returns the index of the next.
inline size_t StackFolder::addLocal(const BranchStackView &Stack, size_t First,
                                    Mapping Home, Place &RunEnd,
                                    uint64_t &Flags) {
  bool IsUserFile =
      Home.isFile() && Home.Start && !isKernel(RuntimeAddress(Home.End));
  if (!IsUserFile ||
      (RunEnd.Object != Home.Object && RunEnd.Offset != FileOffset::Unknown))
    return First;
  uint64_t Bias = Home.Offset - Home.Start, Seen = 0;
  FileOffset End = RunEnd.Offset;
  size_t I = First;
  for (size_t Size = Stack.size(); I < Size; ++I) {
    BranchEntry Entry = Stack[I];
    if (!Home.contains(raw(Entry.From)) || !Home.contains(raw(Entry.To)) ||
        Entry.isWrongPath())
      break;
    auto From = FileOffset(raw(Entry.From) + Bias);
    Traces.add(Home.Object, {From, FileOffset(raw(Entry.To) + Bias), End},
               Entry.Flags & BranchEntry::MispredictedBit);
    End = From;
    Seen |= Entry.Flags;
  }
  if (I != First)
    RunEnd = {Home.Object, End};
  Flags |= Seen;
  tally(Totals.Counted, I - First);
  return I;
}

void StackFolder::add(const BranchStackView &Stack, Locator &Where) {
  // Arm SPE gives one branch, taken or not, and perhaps an older target.
  if (Stack.size() && Stack[0].isNotTaken() &&
      (Stack.size() == 1 || (Stack.size() == 2 && !raw(Stack[1].From)))) {
    tally(Totals.Entries, Stack.size() - 1);
    tally(Totals.Zero, Stack.size() - 1);
    return addAlone({Stack[0].From, std::nullopt,
                     bool(Stack[0].Flags & BranchEntry::MispredictedBit)},
                    Where);
  }
  tally(Totals.Entries, Stack.size());

  // The sample's own address is no end for the newest run: on BRS and
  // LbrExtV2 other branches lie between the two.
  Place RunEnd = NoPlace;
  uint64_t Flags = 0;
  for (size_t I = addRepeatedNewest(Stack, Where), Size = Stack.size();
       I < Size; ++I) {
    if (I = addLocal(Stack, I, Where.last(), RunEnd, Flags); I == Size)
      break;
    BranchEntry Entry = Stack[I];
    if (isDropped(Entry, RunEnd))
      continue;
    Place To = Where.locate(Entry.To);
    Place From = Where.locate(Entry.From);
    bool HasEnd =
        RunEnd.Object == To.Object || RunEnd.Offset == FileOffset::Unknown;
    count(Entry, From, To, HasEnd ? RunEnd.Offset : FileOffset::Outside);
    RunEnd = From;
    Flags |= Entry.Flags;
  }
  if (Flags & (BranchEntry::MispredictedBit | BranchEntry::PredictedBit))
    Totals.HasPredictions = true;
}

} // namespace zbrs
