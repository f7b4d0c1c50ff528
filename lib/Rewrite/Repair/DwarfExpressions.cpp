//===- DwarfExpressions.cpp - Voids what would go stale -------------------===//
//
// DIEs move when llvm-bolt rewrites a unit, and it copies location lists as
// they are (DWARFRewriter::updateUnitDebugInfo). An expression that names a
// type or another variable would then name something else.
//
//===----------------------------------------------------------------------===//

#include "Dwarf.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugLoc.h"
#if LLVM_VERSION_MAJOR > 20
#include "llvm/DebugInfo/DWARF/LowLevel/DWARFExpression.h"
#else
#include "llvm/DebugInfo/DWARF/DWARFExpression.h"
#endif

using namespace llvm::dwarf;

namespace zbrs {

/// An expression that LLVM cannot parse counts too: LLVM lacks most of GCC's
/// operations, and nearly all of those refer to a DIE.
static bool mayReferToDie(StringRef Expression) {
  using Operation = llvm::DWARFExpression::Operation;
  llvm::DWARFExpression Parsed({Expression, /*IsLittleEndian=*/true, 8}, 8,
                               DWARF32);
  return llvm::any_of(Parsed, [](const Operation &Op) {
    if (Op.isError())
      return true;
    const auto &Operands = Op.getDescription().Op;
    bool IsGeneric = Op.getCode() == DW_OP_convert && !Op.getRawOperand(0);
    return (llvm::is_contained(Operands, Operation::BaseTypeRef) &&
            !IsGeneric) ||
           llvm::is_contained(Operands, Operation::SizeRefAddr) ||
           Op.getCode() == DW_OP_call2 || Op.getCode() == DW_OP_call4;
  });
}

/// Overwrites an expression that may refer to a DIE with one of the same size:
/// the entry value of register 31. No call site describes that value, so a
/// debugger reports the variable as optimised out.
static void voidIfReferring(Dwarf &Info, StringRef Expression) {
  std::string Unknown{char(DW_OP_entry_value), 1, char(DW_OP_reg31)};
  if (Expression.size() < Unknown.size() || !mayReferToDie(Expression))
    return;
  Unknown.resize(Expression.size(), char(DW_OP_nop));
  Info.patch(Expression.data(), Unknown);
}

static void visitLocationList(Dwarf &Info, llvm::DWARFUnit &Unit,
                              uint64_t Offset) {
  const llvm::DWARFLocationTable &Table = Unit.getLocationTable();
  StringRef Section = asText(
      Info.section(Unit.getVersion() < 5 ? ".debug_loc" : ".debug_loclists"));
  // Visit one entry per call, as LLVM gives only the offset at which it
  // stopped, and the entry's expression ends there.
  for (bool IsLast = false; !IsLast;) {
    size_t Size = 0;
    auto Visit = [&](const llvm::DWARFLocationEntry &Entry) {
      IsLast = Entry.Kind == DW_LLE_end_of_list;
      Size = Entry.Loc.size();
      return false;
    };
    if (llvm::errorToBool(Table.visitLocationList(&Offset, Visit)))
      return;
    voidIfReferring(Info, Section.substr(Offset - Size, Size));
  }
}

static void visitAttribute(Dwarf &Info, llvm::DWARFUnit &Unit,
                           const llvm::DWARFAttribute &Each) {
  Form Encoding = Each.Value.getForm();
  if (Encoding == DW_FORM_exprloc)
    return voidIfReferring(Info, llvm::toStringRef(*Each.Value.getAsBlock()));
  if (Each.Attr != DW_AT_location)
    return;
  if (Encoding == DW_FORM_sec_offset)
    visitLocationList(Info, Unit, Each.Value.getRawUValue());
  else if (Encoding == DW_FORM_loclistx)
    if (auto Offset = Unit.getLoclistOffset(Each.Value.getRawUValue()))
      visitLocationList(Info, Unit, *Offset);
}

void voidReferringExpressions(Dwarf &Info) {
  for (const auto &Unit : Info.context().compile_units())
    for (const llvm::DWARFDebugInfoEntry &Entry : Unit->dies())
      if (llvm::DWARFDie Die(Unit.get(), &Entry); !Die.isNULL())
        for (const llvm::DWARFAttribute &Each : Die.attributes())
          visitAttribute(Info, *Unit, Each);
}

} // namespace zbrs
