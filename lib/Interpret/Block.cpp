//===- Block.cpp - Decodes branches and the stack, and joins the rest -----===//

#include "Block.h"

#include "Lowering.h"
#include "Rulebook.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace zbrs::x86 {
namespace {

class BlockBuilder {
public:
  /// Returns false if the instruction is beyond us.
  bool add(const DecodedInstruction &Inst);

  llvm::SmallVector<Operation, 32> Operations;
  BlockExit Exit;

private:
  bool append(const std::optional<Operation> &Op);
  void push(Operation Op);
  void pop(Slot To, Parts Writes);
  bool addPush(const DecodedInstruction &Inst);
  bool addPop(const DecodedInstruction &Inst);
  bool addJump(const DecodedInstruction &Inst);
  void pushReturnAddress(const DecodedInstruction &Inst);
  bool stop(EndCause Cause);
};

} // namespace

static void addressStack(Operation &Op) {
  Op.Base = gprSlot(Rsp);
  Op.AddressGprs = 1 << Rsp;
  Op.Reads |= gprPart(Rsp);
  Op.AccessSize = 8;
}

bool BlockBuilder::append(const std::optional<Operation> &Op) {
  if (Op)
    Operations.push_back(*Op);
  return Op.has_value();
}

bool BlockBuilder::stop(EndCause Cause) {
  Exit.Type = BlockExit::Stop;
  Exit.Cause = Cause;
  return true;
}

/// \p Op must leave the value in the operand slot.
void BlockBuilder::push(Operation Op) {
  addressStack(Op);
  Op.Displacement = -8;
  Op.StackChange = -8;
  Op.Stores = true;
  Operations.push_back(Op);
}

void BlockBuilder::pop(Slot To, Parts Writes) {
  Operation Op = makeCopy(To, OperandSlot, 0, Writes);
  addressStack(Op);
  Op.StackChange = 8;
  Op.Loads = true;
  Operations.push_back(Op);
}

bool BlockBuilder::addPush(const DecodedInstruction &Inst) {
  std::optional<Operation> Copy;
  if (Inst.AllOperands[0].type != ZYDIS_OPERAND_TYPE_MEMORY)
    Copy = copyFirstOperand(Inst, OperandSlot, 0);
  else if (append(copyFirstOperand(Inst, TemporarySlot, TemporaryPart)))
    Copy = makeCopy(OperandSlot, TemporarySlot, TemporaryPart, 0);
  if (Copy)
    push(*Copy);
  return Copy.has_value();
}

bool BlockBuilder::addPop(const DecodedInstruction &Inst) {
  const ZydisDecodedOperand &To = Inst.AllOperands[0];
  if (To.type != ZYDIS_OPERAND_TYPE_REGISTER ||
      To.reg.value == ZYDIS_REGISTER_RSP ||
      ZydisRegisterGetClass(To.reg.value) != ZYDIS_REGCLASS_GPR64)
    return false;
  unsigned Index = uint8_t(ZydisRegisterGetId(To.reg.value));
  pop(gprSlot(Index), gprPart(Index));
  return true;
}

void BlockBuilder::pushReturnAddress(const DecodedInstruction &Inst) {
  auto NextAddress = [](RegisterFile &M, const Operation &Op) {
    M.set(OperandSlot, M.Cpu.Rip + Op.Immediate);
    return true;
  };
  push({.Execute = NextAddress, .Immediate = Inst.End});
}

bool BlockBuilder::addJump(const DecodedInstruction &Inst) {
  const ZydisDecodedOperand &To = Inst.AllOperands[0];
  if (To.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    Exit.Type = BlockExit::Jump;
    Exit.Target = Inst.End + To.imm.value.s;
    return true;
  }
  Exit.Type = BlockExit::IndirectJump;
  Exit.Reads = TemporaryPart;
  return append(copyFirstOperand(Inst, TemporarySlot, TemporaryPart));
}

static bool isConditionalJump(const ZydisDecodedInstruction &Info) {
  bool IsShort = Info.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
  return Info.meta.category == ZYDIS_CATEGORY_COND_BR &&
         Info.opcode >> 4 == (IsShort ? 0x7 : 0x8);
}

/// Far branches, and those that Intel and AMD decode differently.
static bool isOddBranch(const ZydisDecodedInstruction &Info) {
  bool HasSizePrefix =
      llvm::any_of(llvm::ArrayRef(Info.raw.prefixes, Info.raw.prefix_count),
                   [](const auto &Prefix) { return Prefix.value == 0x66; });
  return Info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
         (Info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE && HasSizePrefix &&
          !Info.raw.rex.W);
}

bool BlockBuilder::add(const DecodedInstruction &Inst) {
  const ZydisDecodedInstruction &Info = Inst.Info;
  if (isOddBranch(Info) || isForXeonPhi(Info))
    return false;
  if (isConditionalJump(Info)) {
    addJump(Inst);
    Exit.Type = BlockExit::ConditionalJump;
    Exit.Condition = Info.opcode & 0xf;
    Exit.Reads = Info.cpu_flags->tested & StatusFlags;
    return true;
  }
  switch (Info.mnemonic) {
  case ZYDIS_MNEMONIC_JMP:
    return addJump(Inst);
  case ZYDIS_MNEMONIC_CALL:
    if (!addJump(Inst))
      return false;
    pushReturnAddress(Inst);
    return true;
  case ZYDIS_MNEMONIC_RET:
    if (Info.operand_count_visible)
      return false;
    pop(TemporarySlot, TemporaryPart);
    Exit.Type = BlockExit::IndirectJump;
    Exit.Reads = TemporaryPart;
    return true;
  case ZYDIS_MNEMONIC_PUSH:
    return addPush(Inst);
  case ZYDIS_MNEMONIC_POP:
    return addPop(Inst);
  case ZYDIS_MNEMONIC_LEAVE:
    append(makeCopy(gprSlot(Rsp), gprSlot(Rbp), gprPart(Rbp), gprPart(Rsp)));
    pop(gprSlot(Rbp), gprPart(Rbp));
    return Info.operand_width == 64;
  case ZYDIS_MNEMONIC_SYSCALL:
    return stop(EndCause::SystemCall);
  case ZYDIS_MNEMONIC_PAUSE:
    return stop(EndCause::Spinning);
  default:
    return hasNoEffect(Info) || append(lower(Inst));
  }
}

static ZydisDecoder makeDecoder() {
  ZydisDecoder Decoder;
  ZydisDecoderInit(&Decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  // A processor without these runs their encodings as bsf and bsr.
  ZydisDecoderEnableMode(&Decoder, ZYDIS_DECODER_MODE_TZCNT,
                         __builtin_cpu_supports("bmi") != 0);
  ZydisDecoderEnableMode(&Decoder, ZYDIS_DECODER_MODE_LZCNT,
                         __builtin_cpu_supports("lzcnt") != 0);
  return Decoder;
}

static bool decodeInstruction(std::span<const uint8_t> Code,
                              DecodedInstruction &Inst) {
  static const ZydisDecoder Decoder = makeDecoder();
  ZydisDecoderContext Context;
  return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
             &Decoder, &Context, Code.data(), Code.size(), &Inst.Info)) &&
         ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&Decoder, &Context, &Inst.Info,
                                                 Inst.AllOperands.data(),
                                                 Inst.Info.operand_count));
}

template <typename T>
static std::span<const T> copyInto(CodeArena &Arena, llvm::ArrayRef<T> Items) {
  llvm::ArrayRef<T> Copy = Items.copy(Arena);
  return {Copy.data(), Copy.size()};
}

Block *decodeBlock(std::span<const uint8_t> Code, bool OneInstruction,
                   CodeArena &Arena) {
  auto *New = new (Arena) Block;
  BlockBuilder Builder;
  BlockExit &Exit = Builder.Exit;
  size_t Size = 0;
  do {
    DecodedInstruction Inst;
    Exit.Offset = Size;
    Exit.Mnemonic = ZYDIS_MNEMONIC_INVALID;
    if (!decodeInstruction(Code.subspan(Size), Inst)) {
      Size = std::min<size_t>(Size + ZYDIS_MAX_INSTRUCTION_LENGTH, Code.size());
      Exit.Type = BlockExit::Stop;
      break;
    }
    Inst.End = Size += Inst.Info.length;
    Exit.Mnemonic = Inst.Info.mnemonic;
    ++New->NumInstructions;
    if (!Builder.add(Inst))
      Exit.Type = BlockExit::Stop;
  } while (Exit.Type == BlockExit::FallThrough && !OneInstruction &&
           Size + ZYDIS_MAX_INSTRUCTION_LENGTH <= Code.size());

  New->Exit = Exit;
  New->Operations = copyInto<Operation>(Arena, Builder.Operations);
  New->Code = copyInto<uint8_t>(Arena, {Code.data(), Size});
  return New;
}

} // namespace zbrs::x86
