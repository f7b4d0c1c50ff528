//===- UnwindTables.cpp - Writes the unwind tables anew, from the map -----===//

#include "UnwindTables.h"

#include "TableRoom.h"
#include "UnwindWriters.h"

#include "Equivalence/UnwindLookup.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>

namespace zbrs {
namespace {

/// A moved function, or a part that llvm-bolt has split off from one.
struct Fragment {
  LinkAddress Start;
  uint64_t Size;
  /// Empty unless the map of the function is complete.
  std::vector<CodeRange> Ranges;

  /// Returns an input address in the fragment's function. Fillers are avoided,
  /// as a jump may be mapped to an address in another function.
  LinkAddress origin() const {
    auto Found = std::ranges::find_if(Ranges, [](const CodeRange &Range) {
      return Range.Origin != CodeRange::Kind::Filler;
    });
    return (Found == Ranges.end() ? Ranges.front() : *Found).Old;
  }
};

class UnwindTableWriter {
public:
  UnwindTableWriter(const ElfFile &Input, const ElfFile &Output,
                    const CodeMap &Map)
      : Input(Input), Output(Output), Map(Map), Room(Input, Output) {}

  Expected<UnwindTables> run();

private:
  Error findFragments();
  std::optional<Fde> moveFrame(const Fragment &Part, const FrameTable &Table,
                               RowLookup<Fde> &Lookup);
  std::optional<ExceptionTable> moveExceptionTable(const Fragment &Part);
  std::vector<Fde> writeExceptionTables();
  void writeEhFrame(std::span<const Fde> Frames);
  void moveSFrame();
  Error moveDebugFrame();
  LinkAddress place(StringRef Name, TableBuffer Table);

  const ElfFile &Input;
  const ElfFile &Output;
  const CodeMap &Map;
  TableRoom Room;
  CallSiteLookup OldSites{Input}, NewSites{Output};
  std::vector<Fragment> Fragments;
  std::deque<ByteBuffer> Programs; ///< The instructions of the new FDEs.
  UnwindTables Result;
};

} // namespace

Error UnwindTableWriter::findFragments() {
  Error Err = Output.forEachSymbol([&](const Symbol &Sym) {
    if (Sym.Size && Sym.Home && Sym.Home->IsCode &&
        !Input.sectionAt(Sym.Home->Address))
      Fragments.push_back({Sym.Address, Sym.Size});
  });
  std::ranges::sort(Fragments, {}, [](const Fragment &Part) {
    return std::pair(Part.Start, ~Part.Size);
  });
  // Drop the symbols inside another symbol: aliases and secondary entries.
  auto IsInside = [](const Fragment &Outer, const Fragment &Inner) {
    return Inner.Start - Outer.Start < Outer.Size;
  };
  Fragments.erase(std::unique(Fragments.begin(), Fragments.end(), IsInside),
                  Fragments.end());
  for (CodeRange Range : Map.ranges())
    // One range spans several fragments if no padding separates them.
    while (Fragment *Part = findCovering(std::span(Fragments), Range.Start)) {
      uint32_t Rest = Range.Size;
      Range.Size =
          std::min<uint64_t>(Rest, Part->Start + Part->Size - Range.Start);
      Part->Ranges.push_back(Range);
      if (Rest == Range.Size)
        break;
      Range = {Range.Start + Range.Size, Range.Old + Range.Size,
               Rest - Range.Size, Range.Function, Range.Origin};
    }
  for (Fragment &Part : Fragments)
    if (llvm::any_of(Part.Ranges, [&](const CodeRange &Range) {
          return Map.find(Range.Function)->IsIncomplete;
        }))
      Part.Ranges.clear();
  return Err;
}

/// Returns the input's unwind rows at the new addresses of \p Part. The first
/// row is extended back to the start of \p Part.
template <typename Entry>
static auto moveRows(const Fragment &Part, RowLookup<Entry> &InInput) {
  typename RowLookup<Entry>::Rows Rows;
  for (const CodeRange &Range : Part.Ranges)
    forEachPiece(Range, InInput, [&](LinkAddress Start, auto, const auto &Old) {
      if (Old.Row && Rows.empty())
        Rows.push_back({Part.Start, *Old.Row});
      else if (Old.Row && Rows.back().Start < Start &&
               Rows.back().Rules != *Old.Row)
        Rows.push_back({Start, *Old.Row});
    });
  return Rows;
}

/// Returns an FDE for \p Part, unless \p Table has none for its old code.
std::optional<Fde> UnwindTableWriter::moveFrame(const Fragment &Part,
                                                const FrameTable &Table,
                                                RowLookup<Fde> &Lookup) {
  const Fde *Old = Part.Ranges.empty() ? nullptr : Table.find(Part.origin());
  if (!Old)
    return std::nullopt;
  Programs.push_back(encodeRows(*Old->Common, moveRows(Part, Lookup)));
  return Fde{.Start = Part.Start,
             .Size = Part.Size,
             .Common = Old->Common,
             .Instructions = asBytes(Programs.back())};
}

std::optional<ExceptionTable>
UnwindTableWriter::moveExceptionTable(const Fragment &Part) {
  const ExceptionTable *Old = OldSites.find(Part.origin()).Table;
  if (!Old)
    return std::nullopt;
  ExceptionTable New = *Old;
  New.Sites.clear();
  const CallSite *Previous = nullptr;
  auto Add = [&](LinkAddress Start, LinkAddress End, const auto &Found) {
    const CallSite *Before = std::exchange(Previous, Found.Site);
    if (!Found.Site)
      return;
    if (Before && Before->LandingPad == Found.landingPad() &&
        Before->Action == Found.Site->Action) {
      CallSite &Last = New.Sites.back();
      Last.Size = std::max(Last.Size, End - Last.Start);
      return;
    }
    // If llvm-bolt has dropped the landing pad, the proof reports the loss.
    LinkAddress Pad = Map.translate(Found.landingPad()).value_or(LinkAddress());
    New.Sites.push_back({Start, End - Start, Pad, Found.Site->Action});
  };
  // Functions that llvm-bolt has folded into one have ranges that overlap.
  FunctionId Owner = Map.findMovedFrom(Part.origin());
  for (const CodeRange &Range : Part.Ranges)
    if (Range.Origin != CodeRange::Kind::Filler && Range.Function == Owner)
      forEachPiece(Range, OldSites, Add);
  return New;
}

LinkAddress UnwindTableWriter::place(StringRef Name, TableBuffer Table) {
  LinkAddress Address = Room.allocate(Table.size());
  Result.Loaded.push_back({Name, Address, std::move(Table).resolve(Address)});
  return Address;
}

/// Writes .gcc_except_table, and returns the FDEs of the new code.
std::vector<Fde> UnwindTableWriter::writeExceptionTables() {
  RowLookup<Fde> Lookup(OldSites.frames().entries());
  TableBuffer Section;
  std::vector<Fde> Frames;
  std::vector<std::pair<size_t, size_t>> Offsets; // FDE index, LSDA offset.
  auto Add = [&](Fde Frame, const ExceptionTable *Table) {
    Frame.Lsda = {};
    if (Table) {
      Offsets.emplace_back(Frames.size(), Section.size());
      writeExceptionTable(Section, *Table, Frame.Start);
    }
    Frames.push_back(Frame);
  };
  for (const Fragment &Part : Fragments)
    if (std::optional<Fde> Frame = moveFrame(Part, OldSites.frames(), Lookup)) {
      std::optional<ExceptionTable> Table = moveExceptionTable(Part);
      Add(*Frame, Table ? &*Table : nullptr);
    }
  for (const Fde &Frame : NewSites.frames().entries())
    if (const Fragment *Part = findCovering(Fragments, Frame.Start);
        Part ? Part->Ranges.empty() : !Input.sectionAt(Frame.Start))
      Add(Frame, NewSites.find(Frame.Start).Table);

  LinkAddress Address = place(".gcc_except_table", std::move(Section));
  for (auto [Index, Offset] : Offsets)
    Frames[Index].Lsda = Address + Offset;
  return Frames;
}

/// Writes the input's FDEs as well as \p Frames, as debuggers read only one
/// .eh_frame.
void UnwindTableWriter::writeEhFrame(std::span<const Fde> Frames) {
  TableBuffer Section;
  llvm::DenseMap<const Cie *, size_t> CieOffsets;
  std::vector<std::pair<LinkAddress, size_t>> Index;
  for (std::span List : {OldSites.frames().entries(), Frames})
    for (const Fde &Frame : List) {
      const Cie &Common = *Frame.Common;
      auto [Known, IsNew] = CieOffsets.try_emplace(&Common, Section.size());
      if (IsNew && Common.PersonalityOffset)
        Section.setPointer(Section.size() + Common.PersonalityOffset,
                           Common.Personality, Common.PersonalityEncoding);
      if (IsNew)
        Section.add(asText(Common.Whole));
      Index.emplace_back(Frame.Start, Section.size());
      writeFde(Section, Frame, Known->second, /*IsDebugFrame=*/false);
    }
  Section.addInteger(0, 4); // The terminator.
  LinkAddress Address = place(".eh_frame", std::move(Section));

  std::ranges::sort(Index);
  LinkAddress Base = Room.allocate(12 + 8 * Index.size());
  TableBuffer Header;
  Header.add(FrameIndexHeader);
  Header.addInteger(Address - (Base + 4), 4);
  Header.addInteger(Index.size(), 4);
  for (auto [Start, Offset] : Index) {
    Header.addInteger(Start - Base, 4);
    Header.addInteger(Address + Offset - Base, 4);
  }
  Result.Loaded.push_back(
      {".eh_frame_hdr", Base, std::move(Header).resolve(Base)});
}

void UnwindTableWriter::moveSFrame() {
  const std::optional<SFrameTable> Old = SFrameTable::read(Input);
  if (!Old)
    return;
  SFrameTable New = *Old;
  RowLookup<SFrameFunction> Lookup(Old->Functions);
  for (const Fragment &Part : Fragments)
    if (const SFrameFunction *Was =
            Part.Ranges.empty() ? nullptr
                                : findCovering(Old->Functions, Part.origin()))
      New.Functions.push_back({Part.Start, Part.Size, Was->Flags,
                               Was->RepeatSize, moveRows(Part, Lookup)});
  LinkAddress Address = Room.allocate(writeSFrame(New, {}).size());
  Result.Loaded.push_back({".sframe", Address, writeSFrame(New, Address)});
}

Error UnwindTableWriter::moveDebugFrame() {
  if (!Output.findSection(".debug_frame"))
    return Error::success();
  Expected<std::string> Contents = readDebugFrameSection(Input);
  if (!Contents)
    return Contents.takeError();
  FrameTable Old = FrameTable::readDebugFrame(asBytes(*Contents));
  RowLookup<Fde> Lookup(Old.entries());
  TableBuffer Section;
  Section.add(*Contents);
  for (const Fragment &Part : Fragments)
    if (std::optional<Fde> Frame = moveFrame(Part, Old, Lookup))
      writeFde(Section, *Frame, raw(Frame->Common->Place),
               /*IsDebugFrame=*/true);
  Result.DebugFrame = std::move(Section).resolve({});
  return Error::success();
}

Expected<UnwindTables> UnwindTableWriter::run() {
  if (Error Err = findFragments())
    return Err;
  if (!OldSites.frames().entries().empty())
    writeEhFrame(writeExceptionTables());
  moveSFrame();
  if (Error Err = moveDebugFrame())
    return Err;
  return std::move(Result);
}

Expected<UnwindTables> writeUnwindTables(const ElfFile &Input,
                                         const ElfFile &Output,
                                         const CodeMap &Map) {
  return UnwindTableWriter(Input, Output, Map).run();
}

} // namespace zbrs
