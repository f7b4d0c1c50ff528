//===- DwarfAbbreviations.cpp - Masks implicit constants ------------------===//
//
// llvm-bolt keeps the form DW_FORM_implicit_const but not its value, and then
// merges the abbreviations that have become equal (DIEBuilder::
// assignAbbrev). So each pair of attribute and value becomes an attribute of
// its own. With DW_FORM_flag_present it takes no room in a DIE either.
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

} // namespace

/// DWARF's attributes end just below, and LLVM keeps 16 bits of one.
constexpr uint64_t FirstStandIn = DW_AT_hi_user + 1, LastStandIn = UINT16_MAX;

static Expected<ByteBuffer>
rewriteAbbreviations(Dwarf &Info,
                     llvm::function_ref<void(AttributeSpec &)> Change) {
  Bytes Section = Info.section(".debug_abbrev");
  ByteCursor In(Section);
  ByteBuffer Result;
  llvm::raw_svector_ostream OS(Result);
  auto CopyNumber = [&] {
    uint64_t Value = In.readULEB();
    llvm::encodeULEB128(Value, OS);
    return Value;
  };
  llvm::DenseMap<uint64_t, uint64_t> NewOffsets;
  while (!In.empty()) {
    NewOffsets[Section.size() - In.rest().size()] = Result.size();
    while (CopyNumber()) {
      CopyNumber(); // The tag.
      CopyNumber(); // Whether there are children.
      AttributeSpec Spec;
      do {
        Spec = {In.readULEB(), In.readULEB()};
        if (Spec.Form == DW_FORM_implicit_const)
          Spec.Value = In.readSLEB();
        Change(Spec);
        llvm::encodeULEB128(Spec.Attribute, OS);
        llvm::encodeULEB128(Spec.Form, OS);
        if (Spec.Form == DW_FORM_implicit_const)
          llvm::encodeSLEB128(Spec.Value, OS);
      } while (Spec.Attribute);
    }
  }
  for (const auto &Unit : Info.context().normal_units()) {
    auto Moved = NewOffsets.find(Unit->getAbbreviationsOffset());
    if (In.failed() || Moved == NewOffsets.end())
      return fail(".debug_abbrev is malformed");
    // The field follows the length and the version, and since DWARF 5 the
    // unit's type and the size of an address.
    Info.patchOffset(
        placeIn(*Unit, Unit->getOffset() + (Unit->getVersion() < 5 ? 6 : 8)),
        Moved->second);
  }
  return Result;
}

Expected<ByteBuffer> maskAbbreviations(Dwarf &Info,
                                       ImplicitConstants &Constants) {
  std::map<ImplicitConstants::value_type, uint64_t> StandIns;
  auto Result = rewriteAbbreviations(Info, [&](AttributeSpec &Spec) {
    // llvm-bolt leaves these stale. Debuggers pass over what they do not know.
    if (Spec.Attribute == DW_AT_GNU_locviews ||
        Spec.Attribute == DW_AT_entry_pc)
      Spec.Attribute = DW_AT_hi_user;
    if (Spec.Form != DW_FORM_implicit_const)
      return;
    auto [Known, IsNew] = StandIns.try_emplace({Spec.Attribute, Spec.Value},
                                               FirstStandIn + Constants.size());
    if (IsNew)
      Constants.push_back(Known->first);
    Spec = {Known->second, DW_FORM_flag_present};
  });
  if (Result && FirstStandIn + Constants.size() > LastStandIn)
    return fail("it has too many implicit constants");
  return Result;
}

Expected<ByteBuffer> unmaskAbbreviations(Dwarf &Info,
                                         const ImplicitConstants &Constants) {
  return rewriteAbbreviations(Info, [&](AttributeSpec &Spec) {
    if (uint64_t Index = Spec.Attribute - FirstStandIn;
        Index < Constants.size())
      Spec = {Constants[Index].first, DW_FORM_implicit_const,
              Constants[Index].second};
  });
}

} // namespace zbrs
