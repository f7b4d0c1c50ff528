//===- UnwindWriters.cpp - Encodes unwind rules and exception tables ------===//

#include "UnwindWriters.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm::dwarf;

namespace zbrs {

/// DW_CFA_advance_loc, offset and restore hold a 6-bit operand in their opcode.
constexpr uint64_t InlineOperandLimit = 0x40;

static void writeAdvance(TableBuffer &Code, uint64_t Steps) {
  if (Steps >= InlineOperandLimit) {
    unsigned Size = Steps <= UINT8_MAX ? 1 : Steps <= UINT16_MAX ? 2 : 4;
    Code.addByte(DW_CFA_advance_loc1 + llvm::Log2_32(Size));
    Code.addInteger(Steps, Size);
  } else if (Steps) {
    Code.addByte(DW_CFA_advance_loc | Steps);
  }
}

static void writeOp(TableBuffer &Code, uint8_t Opcode,
                    std::initializer_list<uint64_t> Operands) {
  Code.addByte(Opcode);
  for (uint64_t Operand : Operands)
    Code.addULEB(Operand);
}

static void writeBlock(TableBuffer &Code, StringRef Expression) {
  Code.addULEB(Expression.size());
  Code.add(Expression);
}

static void writeFrameAddress(TableBuffer &Code, const Cie &Common,
                              const UnwindRules &From, const UnwindRules &To) {
  if (!To.CfaExpression.empty()) {
    if (To.CfaExpression != From.CfaExpression) {
      Code.addByte(DW_CFA_def_cfa_expression);
      writeBlock(Code, To.CfaExpression);
    }
    return;
  }
  bool KeepsColumn =
      From.CfaExpression.empty() && From.CfaColumn == To.CfaColumn;
  if (KeepsColumn && From.CfaOffset == To.CfaOffset)
    return;
  if (To.CfaOffset < 0) {
    writeOp(Code, DW_CFA_def_cfa_sf, {To.CfaColumn});
    Code.addSLEB(To.CfaOffset / Common.DataFactor);
  } else if (KeepsColumn) {
    writeOp(Code, DW_CFA_def_cfa_offset, {uint64_t(To.CfaOffset)});
  } else {
    writeOp(Code, DW_CFA_def_cfa, {To.CfaColumn, uint64_t(To.CfaOffset)});
  }
}

static void writeRegister(TableBuffer &Code, const Cie &Common,
                          const RegisterRule &Rule) {
  int64_t Factored = Rule.Operand / Common.DataFactor;
  if (Rule.Opcode == DW_CFA_offset_extended_sf && Factored >= 0 &&
      Rule.Column < InlineOperandLimit)
    return writeOp(Code, DW_CFA_offset | Rule.Column, {uint64_t(Factored)});
  writeOp(Code, Rule.Opcode, {Rule.Column});
  if (Rule.Opcode == DW_CFA_offset_extended_sf ||
      Rule.Opcode == DW_CFA_val_offset_sf)
    Code.addSLEB(Factored);
  else if (Rule.Opcode == DW_CFA_register)
    Code.addULEB(Rule.Operand);
  else if (Rule.Opcode == DW_CFA_expression ||
           Rule.Opcode == DW_CFA_val_expression)
    writeBlock(Code, Rule.Expression);
}

static void writeChange(TableBuffer &Code, const Cie &Common,
                        const UnwindRules &From, const UnwindRules &To) {
  writeFrameAddress(Code, Common, From, To);
  for (const RegisterRule &Rule : From.Registers) {
    if (std::ranges::binary_search(To.Registers, Rule.Column, {},
                                   &RegisterRule::Column))
      continue;
    if (Rule.Column < InlineOperandLimit)
      Code.addByte(DW_CFA_restore | Rule.Column);
    else
      writeOp(Code, DW_CFA_restore_extended, {Rule.Column});
  }
  for (const RegisterRule &Rule : To.Registers)
    if (!llvm::is_contained(From.Registers, Rule))
      writeRegister(Code, Common, Rule);
  if (From.ArgumentsSize != To.ArgumentsSize)
    writeOp(Code, DW_CFA_GNU_args_size, {To.ArgumentsSize});
  if (From.IsReturnSigned != To.IsReturnSigned)
    Code.addByte(DW_CFA_AARCH64_negate_ra_state);
}

ByteBuffer encodeRows(const Cie &Common, std::span<const FrameRow> Rows) {
  TableBuffer Code;
  std::vector<FrameRow> Initial = readRows(Fde{.Common = &Common});
  if (Initial.empty() || Rows.empty())
    return {};
  const UnwindRules *Current = &Initial.front().Rules;
  LinkAddress Location = Rows.front().Start;
  for (const auto &[Start, Rules] : Rows) {
    writeAdvance(Code,
                 (Start - std::exchange(Location, Start)) / Common.CodeFactor);
    writeChange(Code, Common, *std::exchange(Current, &Rules), Rules);
  }
  return std::move(Code).resolve({});
}

void writeFde(TableBuffer &Section, const Fde &Frame, size_t CieOffset,
              bool IsDebugFrame) {
  const Cie &Common = *Frame.Common;
  TableBuffer Fields;
  Fields.addInteger(IsDebugFrame ? CieOffset : Section.size() + 4 - CieOffset,
                    4);
  Fields.addPointer(Frame.Start, Common.StartEncoding);
  Fields.addNumber(Frame.Size, Common.StartEncoding);
  if (Common.hasAugmentationData()) {
    bool HasLsda = Common.LsdaEncoding != DW_EH_PE_omit;
    Fields.addULEB(HasLsda ? sizeOfEncoding(Common.LsdaEncoding) : 0);
    if (HasLsda)
      Fields.addPointer(Frame.Lsda, Common.LsdaEncoding);
  }
  Fields.add(asText(Frame.Instructions));
  while ((Fields.size() + 4) % (IsDebugFrame ? 8 : 4))
    Fields.addByte(DW_CFA_nop);
  Section.addInteger(Fields.size(), 4);
  Section.add(Fields);
}

void writeExceptionTable(TableBuffer &Section, const ExceptionTable &Table,
                         LinkAddress Start) {
  // Keep the base below every landing pad, as an offset of zero means "no pad".
  LinkAddress Base = Start;
  for (const CallSite &Site : Table.Sites)
    if (raw(Site.LandingPad))
      Base = std::min(Base, LinkAddress(raw(Site.LandingPad) - 1));

  TableBuffer Sites;
  for (const CallSite &Site : Table.Sites) {
    for (uint64_t Field : {Site.Start - Start, Site.Size,
                           raw(Site.LandingPad) ? Site.LandingPad - Base : 0})
      Sites.addNumber(Field, Table.CallSiteEncoding);
    Sites.addULEB(Site.Action);
  }
  TableBuffer UpToTypes;
  UpToTypes.addByte(Table.CallSiteEncoding);
  UpToTypes.addULEB(Sites.size());
  UpToTypes.add(Sites);
  UpToTypes.add(asText(Table.Actions));
  for (LinkAddress Type : llvm::reverse(Table.Types))
    UpToTypes.addPointer(Type, Table.TypeEncoding);

  constexpr uint8_t BaseEncoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
  Section.addByte(Base == Start ? uint8_t(DW_EH_PE_omit) : BaseEncoding);
  if (Base != Start)
    Section.addPointer(Base, BaseEncoding);
  Section.addByte(Table.TypeEncoding);
  if (Table.TypeEncoding != DW_EH_PE_omit)
    Section.addULEB(UpToTypes.size());
  Section.add(UpToTypes);
  Section.add(asText(Table.Specifications));
}

ByteBuffer writeSFrame(const SFrameTable &Table, LinkAddress Address) {
  constexpr uint8_t IsSorted = 1;
  SFrameHeader Header = Table.Header;
  Header.RowCount = 0;
  TableBuffer Functions, Rows;
  for (const SFrameFunction &Each : Table.Functions) {
    LinkAddress Base = Address;
    if (Header.Flags & SFrameHeader::HasPcRelativeStarts)
      Base = Base + sizeof(Header) + Functions.size();
    unsigned AddressKind = Each.Size <= UINT8_MAX    ? 0
                           : Each.Size <= UINT16_MAX ? 1
                                                     : 2;
    for (uint64_t Field :
         {Each.Start - Base, Each.Size, Rows.size(), Each.Rows.size()})
      Functions.addInteger(Field, 4);
    Functions.addByte(Each.Flags | AddressKind);
    if (Header.Version > 1)
      Functions.addInteger(Each.RepeatSize, 3);
    for (const SFrameRow &Row : Each.Rows) {
      Rows.addInteger(Row.Start - Each.Start, 1 << AddressKind);
      Rows.add(Row.Rules);
    }
    Header.RowCount += Each.Rows.size();
  }
  Header.Flags |= IsSorted;
  Header.FunctionCount = Table.Functions.size();
  Header.RowsSize = Rows.size();
  Header.FunctionsOffset = 0;
  Header.RowsOffset = Functions.size();
  TableBuffer Section;
  Section.add({reinterpret_cast<const char *>(&Header), sizeof(Header)});
  Section.add(Functions);
  Section.add(Rows);
  return std::move(Section).resolve(Address);
}

} // namespace zbrs
