//===- FdataSum.cpp - Add up fdata profiles -------------------------------===//
//
// Files keep the records of a function together, and so does the sum, in sorted
// lists. Adding a file therefore walks through memory, where a hash table would
// miss the cache for every record.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Formats/Bolt/FdataSum.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace zbrs {

#define DEBUG_TYPE "formats"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is constexpr.
ALWAYS_ENABLED_STATISTIC(NumFdataFiles, "fdata files parsed");
#undef DEBUG_TYPE

static uint64_t pack(FdataLocation Place) {
  return uint64_t(Place.Name) << 32 | Place.Offset;
}

static FdataLocation unpack(uint64_t Place) {
  return {uint32_t(Place >> 32), uint32_t(Place)};
}

static std::pair<uint64_t, uint64_t> endsOf(const FdataSum::Entry &Record) {
  return {Record.From, Record.To};
}

static void addCounts(FdataSum::Entry &Sum, const FdataSum::Entry &Record) {
  Sum.Count = llvm::SaturatingAdd(Sum.Count, Record.Count);
  Sum.Mispredicted = llvm::SaturatingAdd(Sum.Mispredicted, Record.Mispredicted);
}

/// Sorts \p List and adds up its repeats.
static void compact(FdataSum::EntryList &List) {
  auto &[Entries, Sorted] = List;
  std::ranges::sort(Entries, {}, endsOf);
  Sorted = 0;
  for (const FdataSum::Entry &Next : Entries) {
    if (Sorted && endsOf(Entries[Sorted - 1]) == endsOf(Next))
      addCounts(Entries[Sorted - 1], Next);
    else
      Entries[Sorted++] = Next;
  }
  Entries.resize(Sorted);
}

/// Keeps \p List within twice its distinct records, and \p Slack more.
static inline void append(FdataSum::EntryList &List,
                          const FdataSum::Entry &Record, size_t Slack) {
  List.Entries.push_back(Record);
  if (List.Entries.size() > 2 * List.Sorted + Slack)
    compact(List);
}

/// Has the start of \p List fetched all at once, rather than miss by miss.
static void prefetch(const FdataSum::EntryList &List) {
  constexpr size_t Depth = 64, PerCacheLine = 2;
  for (size_t At = 0; At < std::min(List.Sorted, Depth); At += PerCacheLine)
    __builtin_prefetch(&List.Entries[At]);
}

/// Looks first at \p Hint, and returns the hint for the next record.
static size_t addEntry(FdataSum::EntryList &List, const FdataSum::Entry &Record,
                       size_t Hint) {
  std::span Known(List.Entries.data(), List.Sorted);
  auto IsAt = [&](size_t Index) {
    return Index < Known.size() && endsOf(Known[Index]) == endsOf(Record);
  };
  // A file that lacks some of the sum's records skips only a few at a time.
  constexpr size_t Reach = 8;
  for (size_t Last = std::min(Hint + Reach, Known.size());
       Hint < Last && Known[Hint].From <= Record.From && !IsAt(Hint);)
    ++Hint;
  if (!IsAt(Hint))
    Hint = std::ranges::lower_bound(Known, endsOf(Record), {}, endsOf) -
           Known.begin();
  if (!IsAt(Hint)) {
    append(List, Record, /*Slack=*/0);
    return Hint;
  }
  addCounts(Known[Hint], Record);
  return Hint + 1;
}

uint32_t FdataSum::numberSymbol(const FdataPlace &Place) {
  std::scoped_lock Held(Lock);
  auto [Found, IsNew] =
      Numbers.try_emplace(Place.EscapedName, Parts.Names.size());
  if (IsNew)
    Parts.Names.push_back(Place.name());
  return Found->second;
}

uint32_t FdataSum::numberBarePlace(const FdataPlace &Place) {
  if (!Place.Offset && Place.EscapedName == "[unknown]")
    return 0;
  std::scoped_lock Held(Lock);
  auto [Found, IsNew] = BarePlaces.try_emplace({Place.name(), Place.Offset},
                                               BarePlaces.size() + 1);
  if (IsNew)
    Parts.BarePlaces.push_back(Found->first);
  return Found->second;
}

inline uint64_t FdataSum::number(const FdataPlace &Place, const Symbol *&Likely,
                                 Workspace &Work) {
  if (!Place.IsSymbol)
    return pack({FdataLocation::NoName, numberBarePlace(Place)});
  // The reader has compared the text already, unless the name is a new one.
  if (!Likely || (Likely->getKeyData() != Place.EscapedName.data() &&
                  Likely->first() != Place.EscapedName)) {
    auto [Found, IsNew] = Work.Numbers.try_emplace(Place.EscapedName);
    if (IsNew)
      Found->second = numberSymbol(Place);
    Likely = &*Found;
  }
  return pack({Likely->second, uint32_t(Place.Offset)});
}

Expected<FdataSum::ParsedFile> FdataSum::read(LineReader &Lines) {
  ++NumFdataFiles;
  Expected<FdataReader> Reader = FdataReader::open(Lines);
  if (!Reader)
    return Reader.takeError();
  ParsedFile File{Reader->header()};
  if (std::scoped_lock Held(Lock); !Spare.empty()) {
    File.Work = std::move(Spare.back());
    Spare.pop_back();
  }
  const Symbol *Source = nullptr;
  for (FdataRecord Record;;) {
    Expected<bool> Found = Reader->next(Record, Source ? Source->first() : "");
    if (!Found)
      return Found.takeError();
    if (!*Found)
      return File;
    uint64_t From = number(Record.From, Source, File.Work);
    const Symbol *Target = Source;
    uint64_t To = Record.Type == FdataRecord::Kind::Sample
                      ? 0
                      : number(Record.To, Target, File.Work);
    // Few files have this many records, so few are sorted.
    constexpr size_t Slack = 1 << 20;
    append(File.Work.Lists[size_t(Record.Type)],
           {From, To, Record.Count, Record.Mispredicted}, Slack);
  }
}

void FdataSum::add(ParsedFile File, uint64_t Weight) {
  for (auto [Kind, List] : llvm::enumerate(File.Work.Lists)) {
    for (auto Next = List.Entries.begin(); Next != List.Entries.end();) {
      uint32_t Function = unpack(Next->From).Name;
      RecordShard &Home = Sums[Function % Sums.size()];
      std::scoped_lock Held(Home.Lock);
      prefetch(Home.Lists[Kind]);
      for (size_t Hint = 0;
           Next != List.Entries.end() && unpack(Next->From).Name == Function;
           ++Next) {
        if (Weight != 1) {
          Next->Count = llvm::SaturatingMultiply(Next->Count, Weight);
          Next->Mispredicted =
              llvm::SaturatingMultiply(Next->Mispredicted, Weight);
        }
        Hint = addEntry(Home.Lists[Kind], *Next, Hint);
      }
    }
    List.Entries.clear();
    List.Sorted = 0;
  }
  std::scoped_lock Held(Lock);
  Parts.IsTranslated |= File.Header.IsTranslated;
  llvm::append_range(Parts.Events, File.Header.Events);
  Spare.push_back(std::move(File.Work));
}

FdataRecords FdataSum::take() && {
  Spare.clear();
  for (RecordShard &Shard : Sums) {
    auto [Branches, Samples, Loads] = std::move(Shard.Lists);
    for (auto [From, To, Count, Mispredicted] : Branches.Entries)
      Parts.Branches.push_back({unpack(From), unpack(To), Count, Mispredicted});
    for (const Entry &Sample : Samples.Entries)
      Parts.Samples.push_back({unpack(Sample.From), Sample.Count});
    for (const Entry &Load : Loads.Entries)
      Parts.Loads.push_back({unpack(Load.From), unpack(Load.To), Load.Count});
  }
  return std::move(Parts);
}

Expected<FdataProfile> readFdata(LineReader &Lines) {
  FdataSum Sum;
  Expected<FdataSum::ParsedFile> File = Sum.read(Lines);
  if (!File)
    return File.takeError();
  Sum.add(std::move(*File), /*Weight=*/1);
  return FdataProfile(std::move(Sum).take());
}

} // namespace zbrs
