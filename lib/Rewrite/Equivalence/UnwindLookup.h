//===- UnwindLookup.h - What the unwinder finds at an address -------------===//
//
// Unwind rules and call sites are constant over ranges of addresses, so each
// look-up also returns the end of its range. Repair/ copies these ranges from
// the input to the new code, and the proof compares them.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_UNWINDLOOKUP_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_UNWINDLOOKUP_H

#include "CodeMap.h"

#include "zbrs/Elf/ExceptionTable.h"
#include "zbrs/Elf/SFrame.h"
#include "zbrs/Support/Failure.h"

#include <unordered_map>

namespace zbrs {

/// Returns the entry of \p Sorted that covers \p Address, or null. Lowers
/// \p End to the next address at which the result may change.
template <typename Range>
auto findUpTo(const Range &Sorted, LinkAddress Address, LinkAddress &End) {
  auto *Found = findCovering(Sorted, Address);
  auto Next = std::ranges::upper_bound(
      Sorted, Address, {}, [](const auto &Each) { return Each.Start; });
  if (Next != Sorted.end())
    End = std::min(End, Next->Start);
  if (Found)
    End = std::min(End, Found->Start + Found->Size);
  return Found;
}

/// Finds the rules at an address. \p Entry is Fde or SFrameFunction.
template <typename Entry> class RowLookup {
public:
  using Rows = decltype(readRows(std::declval<Entry>()));
  using Rules = decltype(Rows::value_type::Rules);

  struct Result {
    const Entry *Frame;
    /// Null if there is no frame or its rows cannot be read. The pointer is
    /// valid until the next look-up.
    const Rules *Row;
  };

  explicit RowLookup(std::span<const Entry> Entries) : Entries(Entries) {}

  Result find(LinkAddress Address, LinkAddress &End) {
    // The rows of all functions would take far more memory than their code.
    constexpr size_t MaxCached = 16;
    const Entry *Frame = findUpTo(Entries, Address, End);
    if (!Frame)
      return {};
    if (!Cache.contains(Frame)) {
      if (Cache.size() == MaxCached)
        Cache.clear();
      Cache[Frame] = readRows(*Frame);
    }
    const Rows &All = Cache[Frame];
    auto Next =
        std::ranges::upper_bound(All, Address, {}, &Rows::value_type::Start);
    if (Next != All.end())
      End = std::min(End, Next->Start);
    return {Frame, Next == All.begin() ? nullptr : &Next[-1].Rules};
  }

private:
  std::span<const Entry> Entries;
  std::unordered_map<const Entry *, Rows> Cache;
};

class CallSiteLookup {
public:
  struct Result {
    const Fde *Frame;            ///< Null unless the FDE has an LSDA.
    const ExceptionTable *Table; ///< Also null if the LSDA is unreadable.
    const CallSite *Site;

    LinkAddress landingPad() const {
      return Site ? Site->LandingPad : LinkAddress();
    }
  };

  explicit CallSiteLookup(const ElfFile &File)
      : File(File), Frames(FrameTable::readEhFrame(File)) {}

  const FrameTable &frames() const { return Frames; }

  Result find(LinkAddress Address, LinkAddress &End) {
    const Fde *Frame = findUpTo(Frames.entries(), Address, End);
    if (!Frame || !raw(Frame->Lsda))
      return {};
    auto [Known, IsNew] = Cache.try_emplace(Frame);
    std::optional<ExceptionTable> &Table = Known->second;
    if (IsNew)
      Table = ExceptionTable::read(File, *Frame);
    if (!Table)
      return {Frame};
    return {Frame, &*Table, findUpTo(Table->Sites, Address, End)};
  }
  Result find(LinkAddress Address) {
    LinkAddress Unused{};
    return find(Address, Unused);
  }

private:
  const ElfFile &File;
  FrameTable Frames;
  std::unordered_map<const Fde *, std::optional<ExceptionTable>> Cache;
};

/// Cuts the addresses from \p Start up to \p End where \p Lookup gives another
/// result, and calls \p Visit with the bounds and the result of each piece.
void forEachPiece(LinkAddress Start, LinkAddress End, auto &Lookup,
                  auto Visit) {
  while (Start < End) {
    LinkAddress Next = End;
    auto Found = Lookup.find(Start, Next);
    Visit(Start, Next, Found);
    Start = Next > Start ? Next : End;
  }
}

/// Cuts \p Range wherever \p InInput gives another result for its old
/// addresses, and calls \p Visit with the new bounds and the result of each
/// piece.
void forEachPiece(const CodeRange &Range, auto &InInput, auto Visit) {
  bool IsCopy = Range.Origin == CodeRange::Kind::Copy;
  forEachPiece(Range.Old, Range.Old + (IsCopy ? Range.Size : 1), InInput,
               [&](LinkAddress Start, LinkAddress End, const auto &Found) {
                 Visit(Range.Start + (Start - Range.Old),
                       Range.Start + (IsCopy ? End - Range.Old : Range.Size),
                       Found);
               });
}

/// Returns .debug_frame, decompressed; empty if \p File has none.
Expected<std::string> readDebugFrameSection(const ElfFile &File);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_UNWINDLOOKUP_H
