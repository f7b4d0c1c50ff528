//===- StackFolder.cpp - Turn one thread's branches into trace counts -----===//

#include "StackFolder.h"

namespace zbrs {

using perf::BranchEntry;

static bool isMispredicted(const BranchEntry &Entry) {
  return Entry.Flags & BranchEntry::MispredictedBit;
}

static bool hasPrediction(uint64_t Flags) {
  return Flags & (BranchEntry::MispredictedBit | BranchEntry::PredictedBit);
}

TraceCount StackFolder::countOf(const BranchEntry &Entry) const {
  return {Coded.weight(), isMispredicted(Entry) ? Coded.weight() : 0,
          Coded.IsInHalf ? Coded.weight() : 0};
}

/// Counts an entry that is no retired branch of this level.
bool StackFolder::isDropped(const BranchEntry &Entry) {
  if (isForeign(Entry))
    tally(Totals.Kernel);
  else if (Entry.isWrongPath())
    tally(Totals.WrongPath);
  else if (!raw(Entry.From) || !raw(Entry.To))
    tally(Totals.Zero);
  else
    return false;
  return true;
}

/// Counts a branch in each of the files at its ends.
void StackFolder::addPlaced(Place From, Place To, FileOffset End,
                            TraceCount Count) {
  using enum FileOffset;
  bool IsLocal = From.Object == To.Object;
  if (To.isInFile())
    Placed[{To.Object, IsLocal ? From.Offset : Outside, To.Offset, End}] +=
        Count;
  if (From.isInFile() && !IsLocal)
    Placed[{From.Object, From.Offset, Outside, End == Alone ? End : Unknown}] +=
        Count;
}

void StackFolder::addUncoded(const BranchEntry &Entry, Place From, Place To,
                             FileOffset End) {
  addPlaced(From, To, End, countOf(Entry));
  tally(From.isInFile() || To.isInFile() ? Totals.Counted : Totals.Unmapped);
}

/// Handles a newest entry that equals the one before it (see Trace.h).
inline bool StackFolder::addRepeatedNewest(BranchStackView Stack,
                                           Locator &Where) {
  if (Stack.size() < 2 || Stack[0].From != Stack[1].From ||
      Stack[0].To != Stack[1].To || Stack[1].isWrongPath())
    return false;
  if (isDropped(Stack[0]))
    return true;
  Place From = Where.locate(Stack[0].From);
  Place To = Where.locate(Stack[0].To);
  if (From.Object == To.Object)
    addUncoded(Stack[0], From, To, FileOffset::Repeated);
  else
    tally(Totals.Repeated);
  return true;
}

void StackFolder::addAlone(const SingleBranch &Branch, Locator &Where) {
  tally(Totals.Entries);
  Totals.HasPredictions = true;
  BranchEntry Entry{Branch.From, Branch.To.value_or(Branch.From),
                    Branch.IsMispredicted ? BranchEntry::MispredictedBit : 0};
  if (isDropped(Entry))
    return;
  Place From = Where.locate(Entry.From);
  Place NotTaken{From.Object, FileOffset::Unknown};
  addUncoded(Entry, From, Branch.To ? Where.locate(Entry.To) : NotTaken,
             FileOffset::Alone);
}

/// The common case of addEntry(), for as many of the newest entries as it can.
/// Returns their number.
inline size_t StackFolder::addGuessed(BranchStackView Stack, RunEnd &End) {
  if (!End.Code)
    return 0;
  size_t Limit = std::min(Stack.size(), TraceTable::MaxAtOnce), Taken = 0;
  TraceTable::Adder Traces(Coded, Limit);
  uint32_t EndCode = End.Code;
  uint64_t AllFlags = 0;
  for (; Taken < Limit; ++Taken) {
    Stack.prefetchPast(Taken);
    BranchEntry Entry = Stack[Taken];
    const PlaceCodes::Range &Source = Codes.guess(Entry.From);
    const PlaceCodes::Range &Target = Codes.guess(Entry.To);
    uint64_t From = raw(Entry.From) - Source.Start;
    uint64_t To = raw(Entry.To) - Target.Start;
    if (From >= Source.Length || To >= Target.Length || Entry.isWrongPath())
      break;
    From += Source.First;
    Traces.add(From, To + Target.First, EndCode, isMispredicted(Entry));
    EndCode = From;
    AllFlags |= Entry.Flags;
  }
  if (Taken)
    End = {Stack[Taken - 1].From, EndCode};
  Totals.HasPredictions |= hasPrediction(AllFlags);
  tally(Totals.Counted, Taken);
  return Taken;
}

void StackFolder::addEntry(const BranchEntry &Entry, RunEnd &End,
                           Locator &Where) {
  if (isDropped(Entry)) {
    // A run goes on after a wrong path, and one of user code after an
    // interrupt.
    if (Entry.isWrongPath() || (Own == Level::User && isForeign(Entry)))
      return;
    bool LeavesKernel = Own == Level::Kernel && isOwn(Entry.From);
    End = LeavesKernel ? RunEnd{Entry.From, Codes.encode(Entry.From, Where)}
                       : RunEnd();
    return;
  }
  Totals.HasPredictions |= hasPrediction(Entry.Flags);
  uint32_t ToCode = Codes.encode(Entry.To, Where);
  uint32_t FromCode = Codes.encode(Entry.From, Where);
  RunEnd Newer = std::exchange(
      End, isOwn(Entry.From) ? RunEnd{Entry.From, FromCode} : RunEnd());
  if (FromCode && ToCode && Newer.Code) {
    TraceTable::Adder(Coded, 1).add(FromCode, ToCode, Newer.Code,
                                    isMispredicted(Entry));
    return tally(Totals.Counted);
  }
  Place To = Where.locate(Entry.To);
  FileOffset Offset = FileOffset::Unknown;
  if (raw(Newer.Address)) {
    Place Last = Where.locate(Newer.Address);
    Offset = Last.Object == To.Object ? Last.Offset : FileOffset::Outside;
  }
  addUncoded(Entry, Where.locate(Entry.From), To, Offset);
}

void StackFolder::add(BranchStackView Stack, Locator &Where) {
  // Arm SPE gives one branch, taken or not, and perhaps an older target.
  if (!Stack.empty() && Stack[0].isNotTaken() &&
      (Stack.size() == 1 || (Stack.size() == 2 && !raw(Stack[1].From)))) {
    tally(Totals.Entries, Stack.size() - 1);
    tally(Totals.Zero, Stack.size() - 1);
    return addAlone({Stack[0].From, std::nullopt, isMispredicted(Stack[0])},
                    Where);
  }
  tally(Totals.Entries, Stack.size());
  Codes.follow(Where);
  Stack = Stack.dropNewest(addRepeatedNewest(Stack, Where));
  // The sample's own address is no end for the newest run: on BRS and
  // LbrExtV2 other branches lie between the two.
  for (RunEnd End; !Stack.empty();) {
    size_t Taken = addGuessed(Stack, End);
    if (!Taken)
      addEntry(Stack[Taken++], End, Where);
    Stack = Stack.dropNewest(Taken);
  }
}

bool StackFolder::isFull() const {
  constexpr size_t MaxPlaced = 100'000;
  return Coded.isFull() || Codes.hasRunOut() || Placed.size() > MaxPlaced;
}

/// Traces within one mapping stay in order. The others go to Placed.
void StackFolder::decode(std::span<const CodedTrace> Sorted,
                         CountsByObject &Objects) {
  auto PlaceOf = [&](uint32_t Code) {
    return Codes.decode(Code).placeOf(Code);
  };
  while (!Sorted.empty()) {
    Mapping Home = Codes.decode(Sorted.front().from());
    std::span Own(Sorted.begin(), std::ranges::lower_bound(Sorted, Home.End, {},
                                                           &CodedTrace::from));
    Sorted = Sorted.subspan(Own.size());
    ObjectCounts Local;
    // Those that enter the file will join them.
    Local.Traces.reserve(Own.size() + Own.size() / 4);
    for (const CodedTrace &Next : Own) {
      TraceCount Count{Next.taken(), Next.isMispredicted() ? Next.taken() : 0,
                       Next.inHalf()};
      Place From = Home.placeOf(Next.from());
      bool HasEnd = Next.runEnd() != PlaceCodes::Unknown;
      if (!Home.contains(Next.to()) ||
          (HasEnd && !Home.contains(Next.runEnd()))) {
        Place To = PlaceOf(Next.to());
        Place End = HasEnd ? PlaceOf(Next.runEnd())
                           : Place{To.Object, FileOffset::Unknown};
        addPlaced(From, To,
                  End.Object == To.Object ? End.Offset : FileOffset::Outside,
                  Count);
        continue;
      }
      Trace Key{From.Offset, Home.placeOf(Next.to()).Offset,
                HasEnd ? Home.placeOf(Next.runEnd()).Offset
                       : FileOffset::Unknown};
      if (!Local.Traces.empty() && Local.Traces.back().Key == Key)
        Local.Traces.back().Count += Count;
      else
        Local.Traces.push_back({Key, Count});
    }
    if (!Local.Traces.empty())
      Objects[Home.Object].add(std::move(Local));
  }
}

CountsByObject StackFolder::take() {
  CountsByObject Objects, Others;
  Coded.drain([&](auto Sorted) { decode(Sorted, Objects); });
  Codes = {};
  for (const auto &[Key, Count] : std::exchange(Placed, {})) {
    auto [Object, From, To, End] = Key;
    Others[Object].Traces.push_back({{From, To, End}, Count});
  }
  for (auto &[Index, Other] : Others) {
    std::ranges::sort(Other.Traces, {}, &CountedTrace::Key);
    Objects[Index].add(std::move(Other));
  }
  return Objects;
}

} // namespace zbrs
