//===- DwarfRanges.cpp - Keeps GCC's cold parts in their functions --------===//
//
// llvm-bolt gives a function's DIE the whole of each function at which one of
// its ranges starts (DWARFRewriter::updateUnitDebugInfo). That goes wrong for
// the cold part that GCC splits off:
//
// - An empty one starts at some other function, so its range is dropped first.
// - Any other is lost, from its unit too, if llvm-bolt lays out the function
//   (BinaryFunction::getOutputAddressRanges). So it is added back afterwards.
//   Meanwhile the hot part is listed twice, which keeps DW_AT_ranges in the
//   DIE.
//
//===----------------------------------------------------------------------===//

#include "Dwarf.h"
#include "DwarfSection.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugRnglists.h"

using namespace llvm::dwarf;

namespace zbrs {

static StringRef nameRangeSection(const llvm::DWARFUnit &Unit) {
  return Unit.getVersion() < 5 ? ".debug_ranges" : ".debug_rnglists";
}

/// Reads one entry of a range list. Returns whether it is an empty range, or
/// nothing at the end of the list.
static std::optional<bool> readRangeEntry(StringRef Section, unsigned Version,
                                          uint64_t &Offset) {
  llvm::DWARFDataExtractor Data(Section, /*IsLittleEndian=*/true, 8);
  if (Version < 5) {
    uint64_t Start = Data.getU64(&Offset), End = Data.getU64(&Offset);
    return Start || End ? std::optional(Start == End) : std::nullopt;
  }
  llvm::RangeListEntry Entry;
  if (!Data.isValidOffset(Offset) ||
      llvm::errorToBool(Entry.extract(Data, &Offset)))
    return std::nullopt;
  switch (Entry.EntryKind) {
  case DW_RLE_end_of_list:
    return std::nullopt;
  case DW_RLE_start_length:
  case DW_RLE_startx_length:
    return Entry.Value1 == 0;
  case DW_RLE_start_end:
  case DW_RLE_offset_pair:
    return Entry.Value0 == Entry.Value1;
  default:
    return false;
  }
}

static void maskRangeList(Dwarf &Info, const llvm::DWARFUnit &Unit,
                          uint64_t Start) {
  StringRef Section = asText(Info.section(nameRangeSection(Unit)));
  std::vector<std::string> Kept;
  uint64_t End = Start;
  for (uint64_t Next = End; std::optional<bool> IsEmpty = readRangeEntry(
                                Section, Unit.getVersion(), Next);
       End = Next)
    if (!*IsEmpty)
      Kept.emplace_back(Section.slice(End, Next));
  auto HasAddress = [](StringRef Entry) {
    return Entry[0] == DW_RLE_start_length;
  };
  if (Kept.size() == 2 && Unit.getVersion() < 5)
    Kept[1] = Kept[0];
  else if (Kept.size() == 2 && llvm::all_of(Kept, HasAddress))
    std::copy_n(Kept[0].begin(), 1 + sizeof(uint64_t), Kept[1].begin());
  std::string List = llvm::join(Kept, "");
  List.resize(End - Start); // Zeros end a list, in either version.
  Info.patch(Section.substr(Start).data(), List);
}

void maskFunctionRanges(Dwarf &Info) {
  for (const auto &Unit : Info.context().compile_units())
    for (const llvm::DWARFDebugInfoEntry &Entry : Unit->dies())
      if (llvm::DWARFDie Die(Unit.get(), &Entry); Die.isSubprogramDIE())
        if (auto List = Die.find(DW_AT_ranges))
          if (auto Start = List->getForm() == DW_FORM_rnglistx
                               ? Unit->getRnglistOffset(List->getRawUValue())
                               : List->getAsSectionOffset())
            maskRangeList(Info, *Unit, *Start);
}

namespace {

using Ranges = llvm::DWARFAddressRangesVector;

class FragmentRangeWriter {
public:
  FragmentRangeWriter(const Binary &Program, const MovedFunctions &Moved,
                      const ElfFile &Output);

  Error run(ElfImage &Output);

private:
  void addUnit(llvm::DWARFUnit &Unit);
  void setRanges(const llvm::DWARFDie &Die, const Ranges &List);
  ByteBuffer extendAranges() const;

  Dwarf Info;
  /// Where the parts of each split function are now, by the start of any.
  std::map<uint64_t, Ranges> PartsByStart;
  std::map<uint64_t, Ranges> AddedByUnit;
  /// These are appended to .debug_ranges and .debug_rnglists.
  DwarfSection OldLists;
  ListSection NewLists{DW_RLE_base_address};
};

} // namespace

FragmentRangeWriter::FragmentRangeWriter(const Binary &Program,
                                         const MovedFunctions &Moved,
                                         const ElfFile &Output)
    : Info(Output) {
  for (auto [Id, Each] : llvm::enumerate(Program.functions())) {
    if (Each.NextFragment == Id || Each.isFragment())
      continue;
    Ranges Parts;
    for (FunctionId PartId : Program.fragmentsOf(Id)) {
      const Function &Part = Program.function(PartId);
      auto New = Moved.find(Part.Address);
      uint64_t Start =
          raw(New == Moved.end() ? Part.Address : New->second.Address);
      Parts.emplace_back(
          Start, Start + (New == Moved.end() ? Part.Size : New->second.Size));
    }
    for (const llvm::DWARFAddressRange &Part : Parts)
      PartsByStart[Part.LowPC] = Parts;
  }
}

/// Appends a list of the ranges, each once, and makes \p Die refer to it. They
/// keep their order, as a debugger takes the first for a function's entry.
void FragmentRangeWriter::setRanges(const llvm::DWARFDie &Die,
                                    const Ranges &List) {
  llvm::DWARFUnit &Unit = *Die.getDwarfUnit();
  auto Attributes = Die.attributes();
  auto Found = llvm::find_if(Attributes, [](const llvm::DWARFAttribute &Each) {
    return Each.Attr == DW_AT_ranges;
  });
  if (Found == Attributes.end())
    return;
  Bytes Section = Info.section(nameRangeSection(Unit));
  bool IsOld = Unit.getVersion() < 5;
  uint64_t Offset =
      Section.size() + (IsOld ? OldLists.size() : NewLists.size());
  if (Found->Value.getForm() == DW_FORM_rnglistx) {
    uint64_t Base =
        toSectionOffset(Unit.getUnitDIE().find(DW_AT_rnglists_base), 0);
    Info.patchOffset(&Section[Base + 4 * Found->Value.getRawUValue()],
                     Offset - Base);
  } else {
    Info.patchOffset(placeIn(Unit, Found->Offset), Offset);
  }

  llvm::DenseSet<uint64_t> Starts;
  for (const llvm::DWARFAddressRange &Range : List) {
    if (Range.LowPC == Range.HighPC || !Starts.insert(Range.LowPC).second)
      continue;
    if (!IsOld)
      NewLists.writeRange(Range);
    else
      for (uint64_t Bound : {Range.LowPC, Range.HighPC})
        OldLists.write(Bound);
  }
  if (IsOld)
    OldLists.Contents.append(2 * sizeof(uint64_t), 0);
  else
    NewLists.endList();
}

void FragmentRangeWriter::addUnit(llvm::DWARFUnit &Unit) {
  auto RangesOf = [](const llvm::DWARFDie &Die) {
    return llvm::expectedToStdOptional(Die.getAddressRanges())
        .value_or(Ranges());
  };
  Ranges Added;
  for (const llvm::DWARFDebugInfoEntry &Entry : Unit.dies()) {
    llvm::DWARFDie Die(&Unit, &Entry);
    if (!Die.isSubprogramDIE() || !Die.find(DW_AT_ranges))
      continue;
    Ranges List = RangesOf(Die);
    if (auto Parts = List.empty() ? PartsByStart.end()
                                  : PartsByStart.find(List.front().LowPC);
        Parts != PartsByStart.end()) {
      for (const llvm::DWARFAddressRange &Part : Parts->second)
        if (!std::ranges::count(List, Part.LowPC,
                                &llvm::DWARFAddressRange::LowPC))
          Added.push_back(List.emplace_back(Part));
      setRanges(Die, List);
    }
  }
  if (Added.empty())
    return;
  Ranges All = RangesOf(Unit.getUnitDIE());
  llvm::append_range(All, Added);
  llvm::sort(All);
  setRanges(Unit.getUnitDIE(), All);
  AddedByUnit[Unit.getOffset()] = std::move(Added);
}

ByteBuffer FragmentRangeWriter::extendAranges() const {
  // A set has its length, a version and its unit's offset, and ends with zeros.
  constexpr size_t UnitField = 2, EndSize = 2 * sizeof(uint64_t);
  DwarfSection Sets;
  for (ByteCursor Rest(Info.section(".debug_aranges")); !Rest.empty();) {
    Bytes Set = Rest.take(Rest.read<uint32_t>());
    ByteCursor Fields(Set);
    Fields.skip(UnitField);
    auto Added = AddedByUnit.find(Fields.read<uint32_t>());
    size_t Start = Sets.size();
    Sets.write<uint32_t>(0);
    Sets.Contents += asText(Set).drop_back(std::min(EndSize, Set.size()));
    if (Added != AddedByUnit.end())
      for (const llvm::DWARFAddressRange &Range : Added->second)
        for (uint64_t Field : {Range.LowPC, Range.HighPC - Range.LowPC})
          Sets.write(Field);
    Sets.Contents.append(EndSize, 0);
    Sets.endUnit(Start);
  }
  return std::move(Sets.Contents);
}

Error FragmentRangeWriter::run(ElfImage &Output) {
  if (PartsByStart.empty())
    return Error::success();
  for (const auto &Unit : Info.context().compile_units())
    addUnit(*Unit);
  Info.applyPatches(Output);
  NewLists.endUnit(0);
  SectionContents Replaced;
  Replaced[".debug_aranges"] = extendAranges();
  Replaced[".debug_ranges"] = {asText(Info.section(".debug_ranges")),
                               OldLists.Contents};
  Replaced[".debug_rnglists"] = {asText(Info.section(".debug_rnglists")),
                                 NewLists.Contents};
  if (Error Err = Info.takeProblem())
    return Err;
  return Output.replaceSections(Replaced);
}

Error unmaskFunctionRanges(const Binary &Program, const MovedFunctions &Moved,
                           ElfImage &Output) {
  return FragmentRangeWriter(Program, Moved, Output.file()).run(Output);
}

} // namespace zbrs
