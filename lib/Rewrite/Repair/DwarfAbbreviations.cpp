//===- DwarfAbbreviations.cpp - Masks implicit constants ------------------===//
//
// llvm-bolt keeps the form DW_FORM_implicit_const but not its value, and then
// merges the abbreviations that have become equal (DIEBuilder::assignAbbrev).
// So each pair of attribute and value is masked as a placeholder attribute of
// form DW_FORM_flag_present, which likewise takes no room in a DIE.
//
// llvm-bolt also gives the empty range 0..0 to a scope that has no addresses,
// and a debugger then skips the scope's contents. Such a scope is masked with a
// vendor tag.
//
//===----------------------------------------------------------------------===//

#include "Dwarf.h"

#include "zbrs/Support/Failure.h"

using namespace llvm::dwarf;

namespace zbrs {
namespace {

struct AttributeSpec {
  uint64_t Attribute;
  uint64_t Form;
  int64_t Value;
};

struct Abbreviation {
  uint64_t Tag;
  uint64_t HasChildren;
  /// Includes the terminating null entry.
  llvm::SmallVector<AttributeSpec, 16> Specs;
};

} // namespace

/// Placeholders lie above DWARF's attribute codes, within LLVM's 16 bits.
constexpr uint64_t FirstPlaceholder = DW_AT_hi_user + 1,
                   LastPlaceholder = UINT16_MAX;

/// Adding this offset moves a tag into the vendor range.
constexpr uint64_t MaskedTags = 0xf000;

static Abbreviation readAbbreviation(ByteCursor &In) {
  Abbreviation Entry{In.readULEB(), In.readULEB(), {}};
  do {
    AttributeSpec Spec{In.readULEB(), In.readULEB(), 0};
    if (Spec.Form == DW_FORM_implicit_const)
      Spec.Value = In.readSLEB();
    Entry.Specs.push_back(Spec);
  } while (Entry.Specs.back().Attribute);
  return Entry;
}

static void writeAbbreviation(const Abbreviation &Entry,
                              llvm::raw_ostream &OS) {
  llvm::encodeULEB128(Entry.Tag, OS);
  llvm::encodeULEB128(Entry.HasChildren, OS);
  for (const AttributeSpec &Spec : Entry.Specs) {
    llvm::encodeULEB128(Spec.Attribute, OS);
    llvm::encodeULEB128(Spec.Form, OS);
    if (Spec.Form == DW_FORM_implicit_const)
      llvm::encodeSLEB128(Spec.Value, OS);
  }
}

static Expected<ByteBuffer>
rewriteAbbreviations(Dwarf &Info,
                     llvm::function_ref<void(Abbreviation &)> Change) {
  Bytes Section = Info.section(".debug_abbrev");
  ByteCursor In(Section);
  ByteBuffer Result;
  llvm::raw_svector_ostream OS(Result);
  llvm::DenseMap<uint64_t, uint64_t> NewOffsets;
  while (!In.empty()) {
    NewOffsets[Section.size() - In.rest().size()] = Result.size();
    while (uint64_t Code = In.readULEB()) {
      Abbreviation Entry = readAbbreviation(In);
      Change(Entry);
      llvm::encodeULEB128(Code, OS);
      writeAbbreviation(Entry, OS);
    }
    OS << '\0';
  }
  for (const auto &Unit : Info.context().normal_units()) {
    auto Moved = NewOffsets.find(Unit->getAbbreviationsOffset());
    if (In.failed() || Moved == NewOffsets.end())
      return fail(".debug_abbrev is malformed");
    // debug_abbrev_offset follows the unit's length and version, and since
    // DWARF 5 also its type and address size.
    Info.patchOffset(
        placeIn(*Unit, Unit->getOffset() + (Unit->getVersion() < 5 ? 6 : 8)),
        Moved->second);
  }
  return Result;
}

Expected<ByteBuffer> maskAbbreviations(Dwarf &Info,
                                       ImplicitConstants &Constants) {
  std::map<ImplicitConstants::value_type, uint64_t> Placeholders;
  auto MaskSpec = [&](AttributeSpec &Spec) {
    // llvm-bolt does not update these attributes, so change them to one that
    // debuggers do not know and therefore skip.
    if (Spec.Attribute == DW_AT_GNU_locviews ||
        Spec.Attribute == DW_AT_entry_pc)
      Spec.Attribute = DW_AT_hi_user;
    if (Spec.Form != DW_FORM_implicit_const)
      return;
    auto [Known, IsNew] = Placeholders.try_emplace(
        {Spec.Attribute, Spec.Value}, FirstPlaceholder + Constants.size());
    if (IsNew)
      Constants.push_back(Known->first);
    Spec = {Known->second, DW_FORM_flag_present};
  };
  auto Result = rewriteAbbreviations(Info, [&](Abbreviation &Entry) {
    if (Entry.Tag == DW_TAG_lexical_block ||
        Entry.Tag == DW_TAG_inlined_subroutine)
      if (llvm::none_of(Entry.Specs, [](const AttributeSpec &Spec) {
            return Spec.Attribute == DW_AT_low_pc ||
                   Spec.Attribute == DW_AT_ranges;
          }))
        Entry.Tag += MaskedTags;
    llvm::for_each(Entry.Specs, MaskSpec);
  });
  if (Result && FirstPlaceholder + Constants.size() > LastPlaceholder)
    return fail("it has too many implicit constants");
  return Result;
}

Expected<ByteBuffer> unmaskAbbreviations(Dwarf &Info,
                                         const ImplicitConstants &Constants) {
  return rewriteAbbreviations(Info, [&](Abbreviation &Entry) {
    if (Entry.Tag > MaskedTags)
      Entry.Tag -= MaskedTags;
    for (AttributeSpec &Spec : Entry.Specs)
      if (uint64_t Index = Spec.Attribute - FirstPlaceholder;
          Index < Constants.size())
        Spec = {Constants[Index].first, DW_FORM_implicit_const,
                Constants[Index].second};
  });
}

bool isTableBase(uint64_t Attribute) {
  return Attribute == DW_AT_addr_base || Attribute == DW_AT_rnglists_base ||
         Attribute == DW_AT_loclists_base;
}

Expected<ByteBuffer> unindexAbbreviations(Dwarf &Info) {
  return rewriteAbbreviations(Info, [](Abbreviation &Entry) {
    llvm::erase_if(Entry.Specs, [](const AttributeSpec &Spec) {
      return isTableBase(Spec.Attribute);
    });
    for (AttributeSpec &Spec : Entry.Specs)
      if (Spec.Form == DW_FORM_addrx)
        Spec.Form = DW_FORM_addr;
      else if (Spec.Form == DW_FORM_rnglistx || Spec.Form == DW_FORM_loclistx)
        Spec.Form = DW_FORM_sec_offset;
  });
}

} // namespace zbrs
