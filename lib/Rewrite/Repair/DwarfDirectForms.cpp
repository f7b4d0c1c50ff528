//===- DwarfDirectForms.cpp - Writes DWARF 5 in GCC's forms again ---------===//
//
// llvm-bolt writes every unit of DWARF 5 with a table of addresses,
// .debug_addr, and with indexes for its lists. GCC uses neither, and dwz and
// older releases of valgrind refuse both. The direct forms have other sizes, so
// every DIE moves.
//
//===----------------------------------------------------------------------===//

#include "Dwarf.h"
#include "DwarfSection.h"

#include "zbrs/Support/Failure.h"

#include "llvm/DebugInfo/DWARF/DWARFTypeUnit.h"

using namespace llvm::dwarf;

namespace zbrs {
namespace {

class DirectFormWriter {
public:
  Error addUnit(llvm::DWARFUnit &Unit);
  Error finish(Bytes Aranges, SectionContents &Replaced);

private:
  Error addRanges(llvm::DWARFUnit &Unit, const llvm::DWARFFormValue &Value);
  Error addLocations(const llvm::DWARFDie &Die, Attribute Name);
  Error addAttribute(const llvm::DWARFDie &Die,
                     const llvm::DWARFAttribute &Each, uint32_t UnitStart);

  /// A word of the new .debug_info that is to hold a DIE's offset from Base.
  struct Reference {
    uint32_t Place, Base;
    uint64_t OldTarget;
  };

  DwarfSection Dies;
  ListSection Ranges{DW_RLE_base_address}, Locations{DW_LLE_base_address};
  /// From the old offset of each unit and DIE to the new one.
  llvm::DenseMap<uint64_t, uint32_t> NewOffsets;
  std::vector<Reference> References;
};

} // namespace

Error DirectFormWriter::addRanges(llvm::DWARFUnit &Unit,
                                  const llvm::DWARFFormValue &Value) {
  auto List = Value.getForm() == DW_FORM_rnglistx
                  ? Unit.findRnglistFromIndex(Value.getRawUValue())
                  : Unit.findRnglistFromOffset(Value.getRawUValue());
  if (!List)
    return List.takeError();
  Dies.write(Ranges.size());
  for (const llvm::DWARFAddressRange &Range : *List)
    if (Range.LowPC < Range.HighPC)
      Ranges.writeRange(Range);
  Ranges.endList();
  return Error::success();
}

Error DirectFormWriter::addLocations(const llvm::DWARFDie &Die,
                                     Attribute Name) {
  auto List = Die.getLocations(Name);
  if (!List)
    return List.takeError();
  Dies.write(Locations.size());
  for (const auto &[Range, Expression] : *List) {
    if (!Range)
      Locations.write<uint8_t>(DW_LLE_default_location);
    else if (Range->LowPC < Range->HighPC)
      Locations.writeRange(*Range);
    else
      continue;
    Locations.writeUleb(Expression.size());
    Locations.Contents += llvm::toStringRef(Expression);
  }
  Locations.endList();
  return Error::success();
}

Error DirectFormWriter::addAttribute(const llvm::DWARFDie &Die,
                                     const llvm::DWARFAttribute &Each,
                                     uint32_t UnitStart) {
  llvm::DWARFUnit &Unit = *Die.getDwarfUnit();
  Form Encoding = Each.Value.getForm();
  bool IsListOffset = Encoding == DW_FORM_sec_offset && Unit.getVersion() >= 5;
  if (isTableBase(Each.Attr))
    return Error::success();
  if (Encoding == DW_FORM_rnglistx ||
      (IsListOffset && Each.Attr == DW_AT_ranges))
    return addRanges(Unit, Each.Value);
  if (Encoding == DW_FORM_loclistx ||
      (IsListOffset && Each.Attr == DW_AT_location))
    return addLocations(Die, Each.Attr);

  switch (Encoding) {
  case DW_FORM_addrx:
    Dies.write<uint64_t>(Each.Value.getAsAddress().value_or(0));
    return Error::success();
  case DW_FORM_ref4:
    References.push_back(
        {Dies.size(), UnitStart, Unit.getOffset() + Each.Value.getRawUValue()});
    break;
  case DW_FORM_ref_addr:
    References.push_back({Dies.size(), 0, Each.Value.getRawUValue()});
    break;
  case DW_FORM_ref1:
  case DW_FORM_ref2:
  case DW_FORM_ref8:
  case DW_FORM_ref_udata:
    return fail("it has a reference of the form " +
                FormEncodingString(Encoding));
  default:
    break;
  }
  Dies.Contents += StringRef(placeIn(Unit, Each.Offset), Each.ByteSize);
  return Error::success();
}

Error DirectFormWriter::addUnit(llvm::DWARFUnit &Unit) {
  uint32_t Start = NewOffsets[Unit.getOffset()] = Dies.size();
  Dies.Contents +=
      StringRef(placeIn(Unit, Unit.getOffset()), Unit.getHeaderSize());
  // A type unit's header ends with the offset of its type.
  if (auto *Types = llvm::dyn_cast<llvm::DWARFTypeUnit>(&Unit))
    References.push_back(
        {Dies.size() - 4, Start, Unit.getOffset() + Types->getTypeOffset()});
  for (const llvm::DWARFDebugInfoEntry &Entry : Unit.dies()) {
    llvm::DWARFDie Die(&Unit, &Entry);
    NewOffsets[Die.getOffset()] = Dies.size();
    Dies.writeUleb(
        Die.isNULL() ? 0 : Die.getAbbreviationDeclarationPtr()->getCode());
    if (!Die.isNULL())
      for (const llvm::DWARFAttribute &Each : Die.attributes())
        if (Error Err = addAttribute(Die, Each, Start))
          return Err;
  }
  Dies.endUnit(Start);
  return Error::success();
}

Error DirectFormWriter::finish(Bytes Aranges, SectionContents &Replaced) {
  for (const auto &[Place, Base, OldTarget] : References) {
    auto Found = NewOffsets.find(OldTarget);
    if (Found == NewOffsets.end())
      return fail("a reference leads to no DIE");
    Dies.setWord(Place, Found->second - Base);
  }
  // Each set of address ranges has its length, a version, and its unit's
  // offset.
  DwarfSection Sets;
  Sets.Contents = asText(Aranges);
  constexpr size_t UnitField = 6;
  auto WordAt = [&](size_t Place) {
    return llvm::support::endian::read32le(Aranges.data() + Place);
  };
  for (size_t At = 0; At + UnitField + 4 <= Aranges.size();
       At += size_t(WordAt(At)) + 4)
    Sets.setWord(At + UnitField, NewOffsets.lookup(WordAt(At + UnitField)));

  Ranges.endUnit(0);
  Locations.endUnit(0);
  Replaced[".debug_info"] = std::move(Dies.Contents);
  Replaced[".debug_aranges"] = std::move(Sets.Contents);
  Replaced[".debug_rnglists"] = std::move(Ranges.Contents);
  Replaced[".debug_loclists"] = std::move(Locations.Contents);
  return Error::success();
}

Expected<bool> avoidAddressTable(ElfImage &Image) {
  // These indexes hold the offsets of DIEs, which are about to change.
  const ElfFile &File = Image.file();
  if (!File.findSection(".debug_addr") || File.findSection(".debug_names") ||
      File.findSection(".gdb_index"))
    return false;
  SectionContents Replaced;
  Dwarf Info(File);
  if (Error Err =
          unindexAbbreviations(Info).moveInto(Replaced[".debug_abbrev"]))
    return Err;
  // The patches are to the units' headers, which LLVM has parsed by now.
  Info.applyPatches(Image);
  DirectFormWriter Writer;
  for (const auto &Unit : Info.context().info_section_units())
    if (Error Err = Writer.addUnit(*Unit))
      return Err;
  if (Error Err = Writer.finish(Info.section(".debug_aranges"), Replaced))
    return Err;
  if (Error Err = Info.takeProblem())
    return Err;
  if (Error Err = Image.replaceSections(Replaced))
    return Err;
  return true;
}

} // namespace zbrs
