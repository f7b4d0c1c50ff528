//===- FrameRows.cpp - The unwind rules at each instruction ---------------===//

#include "zbrs/Elf/FrameRows.h"

using namespace llvm::dwarf;

namespace zbrs {
namespace {

class FrameMachine {
public:
  explicit FrameMachine(const Fde &Frame) : Frame(Frame) {}

  std::vector<FrameRow> run();

private:
  bool execute(Bytes Program);
  bool step(ByteCursor &Code);
  bool stepFrameAddress(uint8_t Opcode, ByteCursor &Code);
  bool stepRegister(uint8_t Opcode, ByteCursor &Code);
  void advance(uint64_t Steps);
  void set(const RegisterRule &Rule);
  void restore(uint64_t Column);
  int64_t scale(uint64_t Factored) const {
    return Factored * uint64_t(Frame.Common->DataFactor);
  }

  const Fde &Frame;
  LinkAddress Location = Frame.Start;
  UnwindRules Current, Initial;
  std::vector<UnwindRules> Remembered;
  std::vector<FrameRow> Rows;
};

} // namespace

static auto findColumn(UnwindRules &Rules, uint64_t Column) {
  return std::ranges::lower_bound(Rules.Registers, Column, {},
                                  &RegisterRule::Column);
}

void FrameMachine::advance(uint64_t Steps) {
  if (!Steps)
    return;
  FrameRow &Row = Rows.emplace_back(FrameRow{Location, Current});
  if (!Current.CfaExpression.empty())
    Row.Rules.CfaColumn = Row.Rules.CfaOffset = 0;
  Location = Location + Steps * Frame.Common->CodeFactor;
}

void FrameMachine::set(const RegisterRule &Rule) {
  auto *At = findColumn(Current, Rule.Column);
  if (At != Current.Registers.end() && At->Column == Rule.Column)
    *At = Rule;
  else
    Current.Registers.insert(At, Rule);
}

void FrameMachine::restore(uint64_t Column) {
  llvm::erase_if(Current.Registers, [&](const RegisterRule &Rule) {
    return Rule.Column == Column;
  });
  if (auto *At = findColumn(Initial, Column);
      At != Initial.Registers.end() && At->Column == Column)
    set(*At);
}

bool FrameMachine::stepFrameAddress(uint8_t Opcode, ByteCursor &Code) {
  if (Opcode == DW_CFA_def_cfa_expression) {
    Current.CfaExpression = asText(Code.take(Code.readULEB()));
    return true;
  }
  if (Opcode != DW_CFA_def_cfa_offset && Opcode != DW_CFA_def_cfa_offset_sf) {
    Current.CfaColumn = Code.readULEB();
    Current.CfaExpression = "";
  }
  if (Opcode == DW_CFA_def_cfa || Opcode == DW_CFA_def_cfa_offset)
    Current.CfaOffset = Code.readULEB();
  else if (Opcode != DW_CFA_def_cfa_register)
    Current.CfaOffset = scale(Code.readSLEB());
  return true;
}

bool FrameMachine::stepRegister(uint8_t Opcode, ByteCursor &Code) {
  // No processor has more, and each row has a copy of every rule.
  constexpr uint64_t MaxColumns = 256;
  RegisterRule Rule{Code.readULEB(), Opcode};
  switch (Opcode) {
  case DW_CFA_restore_extended:
    restore(Rule.Column);
    return true;
  case DW_CFA_offset_extended:
    Rule = {Rule.Column, DW_CFA_offset_extended_sf, scale(Code.readULEB())};
    break;
  case DW_CFA_val_offset:
    Rule = {Rule.Column, DW_CFA_val_offset_sf, scale(Code.readULEB())};
    break;
  case DW_CFA_offset_extended_sf:
  case DW_CFA_val_offset_sf:
    Rule.Operand = scale(Code.readSLEB());
    break;
  case DW_CFA_register:
    Rule.Operand = Code.readULEB();
    break;
  case DW_CFA_expression:
  case DW_CFA_val_expression:
    Rule.Expression = asText(Code.take(Code.readULEB()));
    break;
  case DW_CFA_undefined:
  case DW_CFA_same_value:
    break;
  default:
    return false;
  }
  set(Rule);
  return Rule.Column < MaxColumns;
}

bool FrameMachine::step(ByteCursor &Code) {
  auto Opcode = Code.read<uint8_t>();
  // Three instructions have an operand in the low bits of the opcode.
  uint8_t Operand = Opcode & 0x3f;
  switch (Opcode == Operand ? Opcode : Opcode - Operand) {
  case DW_CFA_nop:
    return true;
  case DW_CFA_advance_loc:
    advance(Operand);
    return true;
  case DW_CFA_advance_loc1:
    advance(Code.read<uint8_t>());
    return true;
  case DW_CFA_advance_loc2:
    advance(Code.read<uint16_t>());
    return true;
  case DW_CFA_advance_loc4:
    advance(Code.read<uint32_t>());
    return true;
  case DW_CFA_offset:
    set({Operand, DW_CFA_offset_extended_sf, scale(Code.readULEB())});
    return true;
  case DW_CFA_restore:
    restore(Operand);
    return true;
  case DW_CFA_remember_state:
    Remembered.push_back(Current);
    return true;
  case DW_CFA_restore_state:
    if (Remembered.empty())
      return false;
    // libgcc keeps the size of the arguments apart from the state.
    Remembered.back().ArgumentsSize = Current.ArgumentsSize;
    Current = std::move(Remembered.back());
    Remembered.pop_back();
    return true;
  case DW_CFA_GNU_args_size:
    Current.ArgumentsSize = Code.readULEB();
    return true;
  case DW_CFA_AARCH64_negate_ra_state:
    Current.IsReturnSigned = !Current.IsReturnSigned;
    return true;
  case DW_CFA_def_cfa:
  case DW_CFA_def_cfa_sf:
  case DW_CFA_def_cfa_register:
  case DW_CFA_def_cfa_offset:
  case DW_CFA_def_cfa_offset_sf:
  case DW_CFA_def_cfa_expression:
    return stepFrameAddress(Opcode, Code);
  default:
    return stepRegister(Opcode, Code);
  }
}

bool FrameMachine::execute(Bytes Program) {
  ByteCursor Code(Program);
  while (!Code.empty())
    if (!step(Code))
      return false;
  return !Code.failed();
}

std::vector<FrameRow> FrameMachine::run() {
  const Cie &Common = *Frame.Common;
  // The writer of new rows divides by the two factors.
  constexpr int64_t MaxFactor = 16;
  if (Common.CodeFactor - 1 >= MaxFactor || !Common.DataFactor ||
      Common.DataFactor < -MaxFactor || Common.DataFactor > MaxFactor ||
      !execute(Common.Instructions))
    return {};
  Initial = Current;
  if (!execute(Frame.Instructions))
    return {};
  advance(1);
  return std::move(Rows);
}

std::vector<FrameRow> readRows(const Fde &Frame) {
  return FrameMachine(Frame).run();
}

} // namespace zbrs
