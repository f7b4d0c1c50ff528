//===- Lowering.cpp - From an instruction to an operation -----------------===//

#include "Lowering.h"

#include "Engine/Memory.h"
#include "Rulebook.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace zbrs::x86 {
namespace {

struct RegisterUse {
  /// Absent if semantics cannot name the register.
  std::optional<Slot> Where;
  Parts Read = 0;
  Parts Written = 0;
  /// A write keeps the rest of the part.
  bool IsPartial = false;
  bool IsWritable = true;
};

class Lowerer {
public:
  explicit Lowerer(const DecodedInstruction &Inst)
      : Inst(Inst), Info(Inst.Info),
        IsLegacy(Info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) {
    Op.Mnemonic = Info.mnemonic;
  }

  std::optional<Operation> lower();
  std::optional<Operation> copyFirstOperand(Slot To, Parts Writes);

private:
  RegisterUse describe(ZydisRegister Register) const;
  bool addOperand(const ZydisDecodedOperand &Operand);
  bool addRegister(const ZydisDecodedOperand &Operand);
  bool addMemory(const ZydisDecodedOperand &Operand);
  void addSlot(const ZydisDecodedOperand &Operand, Slot Where);
  ZydisMnemonic ruleName() const;
  void applyTraits(unsigned Traits);
  void bind(const IntegerRule &Rule);
  void bind(const VectorRule &Rule);
  void bindEvex(const VectorRule &Rule);
  std::optional<Operation> lowerString();

  const DecodedInstruction &Inst;
  const ZydisDecodedInstruction &Info;
  bool IsLegacy;
  Operation Op{[](RegisterFile &, const Operation &) { return false; }};
  /// The parts that are written without being replaced as a whole.
  Parts Merged = 0;
  bool HasForeignOperand = false;
  bool HasMask = false;
};

} // namespace

static Handler handlerFor(const IntegerRule &Rule, unsigned Bits) {
  return Rule.BySize[std::countr_zero(Bits / 8)];
}

RegisterUse Lowerer::describe(ZydisRegister Register) const {
  ZydisRegisterClass Class = ZydisRegisterGetClass(Register);
  unsigned Index = uint8_t(ZydisRegisterGetId(Register));
  switch (Class) {
  case ZYDIS_REGCLASS_GPR8: {
    // The ids run from al to bl, ah to bh, and then from spl on.
    unsigned Whole = Index < 4 ? Index : Index - 4;
    bool IsHigh = Index / 4 == 1;
    return {gprSlot(Whole) + IsHigh, gprPart(Whole), gprPart(Whole), true};
  }
  case ZYDIS_REGCLASS_GPR16:
  case ZYDIS_REGCLASS_GPR32:
  case ZYDIS_REGCLASS_GPR64:
    return {gprSlot(Index), gprPart(Index), gprPart(Index),
            Class == ZYDIS_REGCLASS_GPR16};
  case ZYDIS_REGCLASS_XMM:
  case ZYDIS_REGCLASS_YMM:
  case ZYDIS_REGCLASS_ZMM: {
    if (Index >= 16)
      return {vectorSlot(Index), EvexRegisters, EvexRegisters, true};
    Parts Low = lowHalf(Index), Whole = Low | highHalf(Index);
    return {vectorSlot(Index), Class == ZYDIS_REGCLASS_XMM ? Low : Whole,
            IsLegacy ? Low : Whole};
  }
  case ZYDIS_REGCLASS_MASK:
    return {maskSlot(Index), EvexRegisters, EvexRegisters, true};
  case ZYDIS_REGCLASS_X87:
  case ZYDIS_REGCLASS_MMX:
  case ZYDIS_REGCLASS_FLAGS:
    return {};
  default:
    return {.IsWritable = llvm::is_contained(
                {ZYDIS_REGISTER_MXCSR, ZYDIS_REGISTER_X87CONTROL,
                 ZYDIS_REGISTER_X87STATUS, ZYDIS_REGISTER_X87TAG},
                Register)};
  }
}

void Lowerer::addSlot(const ZydisDecodedOperand &Operand, Slot Where) {
  // The mask of an EVEX instruction is its second operand, and takes no slot.
  unsigned Index = Operand.id - (HasMask && Operand.id);
  HasMask |= Operand.encoding == ZYDIS_OPERAND_ENCODING_MASK;
  if (Operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
      Operand.encoding == ZYDIS_OPERAND_ENCODING_MASK ||
      Index >= Op.Operands.size())
    return;
  Op.Operands[Index] = Where;
  Op.Width = Operand.size / 8;
}

bool Lowerer::addRegister(const ZydisDecodedOperand &Operand) {
  RegisterUse Use = describe(Operand.reg.value);
  if (Use.Where)
    addSlot(Operand, *Use.Where);
  else if (Operand.visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
    HasForeignOperand = true;
  if (Operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ)
    Op.Reads |= Use.Read;
  if (!(Operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
    return true;
  Op.Writes |= Use.Written;
  if (Use.IsPartial || Operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE)
    Merged |= Use.Written;
  return Use.IsWritable;
}

bool Lowerer::addMemory(const ZydisDecodedOperand &Operand) {
  const ZydisDecodedOperandMem &Address = Operand.mem;
  bool IsAccess = Address.type == ZYDIS_MEMOP_TYPE_MEM;
  bool IsRelative = Address.base == ZYDIS_REGISTER_RIP;
  int64_t Displacement = Address.disp.value + (IsRelative ? Inst.End : 0);
  if ((!IsAccess && Address.type != ZYDIS_MEMOP_TYPE_AGEN) || Op.AccessSize ||
      Info.address_width != 64 || !llvm::isInt<32>(Displacement))
    return false;

  RegisterUse Base = describe(Address.base), Index = describe(Address.index);
  Op.Base = IsRelative ? BlockStartSlot : Base.Where.value_or(ZeroSlot);
  Op.Index = Index.Where.value_or(ZeroSlot);
  Op.Scale = Address.scale;
  Op.Displacement = Displacement;
  Op.AddressGprs = (Base.Read | Index.Read) / gprPart(0);
  addSlot(Operand, OperandSlot);
  if (!IsAccess)
    return true;

  if (Address.segment == ZYDIS_REGISTER_FS)
    Op.Segment = offsetof(RegisterFile, Cpu.FsBase);
  if (Address.segment == ZYDIS_REGISTER_GS)
    Op.Segment = offsetof(RegisterFile, Cpu.GsBase);
  unsigned Size = Operand.size / 8;
  Op.AccessSize = Size;
  Op.AlignmentMask = needsAlignment(Info, Size) ? Size - 1 : 0;
  Op.Loads = Operand.actions &
             (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
  Op.Stores = Operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
  return Size && Size <= Memory::MaxAccess;
}

bool Lowerer::addOperand(const ZydisDecodedOperand &Operand) {
  if (Operand.type == ZYDIS_OPERAND_TYPE_REGISTER)
    return addRegister(Operand);
  if (Operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
    return addMemory(Operand);
  Op.Immediate = Operand.imm.value.s;
  addSlot(Operand, ImmediateSlot);
  return Operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

/// Some rules serve several mnemonics.
ZydisMnemonic Lowerer::ruleName() const {
  if (Info.meta.category == ZYDIS_CATEGORY_CMOV)
    return ZYDIS_MNEMONIC_CMOVZ;
  if (Info.meta.category == ZYDIS_CATEGORY_SETCC)
    return ZYDIS_MNEMONIC_SETZ;
  switch (Op.AccessSize ? Info.mnemonic : ZYDIS_MNEMONIC_INVALID) {
  case ZYDIS_MNEMONIC_MOVSS:
  case ZYDIS_MNEMONIC_VMOVSS:
    return ZYDIS_MNEMONIC_MOVD;
  case ZYDIS_MNEMONIC_MOVSD:
  case ZYDIS_MNEMONIC_VMOVSD:
    return ZYDIS_MNEMONIC_MOVQ;
  default:
    return Info.mnemonic;
  }
}

void Lowerer::applyTraits(unsigned Traits) {
  const ZydisDecodedOperand *Sources = &Inst.AllOperands[IsLegacy ? 0 : 1];
  if (Traits & Merges && IsLegacy && !Op.Stores)
    Op.Reads |= describe(Sources[0].reg.value).Read;
  if (Traits & CancelsItself && !Op.AccessSize &&
      Sources[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
      Sources[0].reg.value == Sources[1].reg.value)
    Op.Reads &= ~describe(Sources[0].reg.value).Read;
  if (Traits & UsesFloatMode)
    Op.Reads |= FloatMode;
  else
    Op.Writes &= ~FloatFlags;
  Op.IsVital = Traits & Vital;
}

void Lowerer::bind(const IntegerRule &Rule) {
  if (Handler Execute = handlerFor(Rule, Info.operand_width)) {
    Op.Execute = Execute;
    Op.Variant = Info.opcode & 0xf;
    applyTraits(Rule.Traits);
  }
}

void Lowerer::bind(const VectorRule &Rule) {
  auto HasClass = [&](ZydisRegisterClass Class) {
    return llvm::any_of(Inst.operands(), [&](const ZydisDecodedOperand &Each) {
      return Each.type == ZYDIS_OPERAND_TYPE_REGISTER &&
             ZydisRegisterGetClass(Each.reg.value) == Class;
    });
  };
  Op.Execute = Rule.Execute;
  Op.IsVex = !IsLegacy;
  Op.Width = HasClass(ZYDIS_REGCLASS_YMM) ? 32 : 16;
  Op.Variant = IsLegacy ? Info.raw.rex.W : Info.raw.vex.W;
  // As encoded, since it may also name a fourth register.
  Op.Immediate = Info.raw.imm[0].value.u & 0xff;
  if (Rule.Traits & Merges && IsLegacy && !Op.Stores)
    Op.Operands = {Op.Operands[0], Op.Operands[0], Op.Operands[1]};
  applyTraits(Rule.Traits);
}

void Lowerer::bindEvex(const VectorRule &Rule) {
  if (Info.raw.evex.b) // It broadcasts from memory, or sets the rounding.
    return;
  Op.Execute = Rule.Execute;
  Op.Width = Info.avx.vector_length / 8;
  Op.Variant = Info.raw.evex.aaa | (Info.raw.evex.z ? ZeroesMasked : 0);
  Op.Immediate = int64_t(Info.raw.imm[0].value.u & 0xff);
  applyTraits(Rule.Traits);
}

std::optional<Operation> Lowerer::lowerString() {
  bool Copies = (Info.opcode & ~1) == 0xa4, Fills = (Info.opcode & ~1) == 0xaa;
  if (!(Copies || Fills) || Info.address_width != 64 ||
      Info.attributes & (ZYDIS_ATTRIB_HAS_SEGMENT | ZYDIS_ATTRIB_HAS_REPNE))
    return std::nullopt;
  Op.Execute = handlerFor(
      *findRules(Copies ? ZYDIS_MNEMONIC_MOVSB : ZYDIS_MNEMONIC_STOSB).Integer,
      Info.operand_width);
  Op.Variant = (Info.attributes & ZYDIS_ATTRIB_HAS_REP) != 0;
  Op.Reads = DirectionFlag | gprPart(Rdi) | gprPart(Copies ? Rsi : Rax) |
             (Op.Variant ? gprPart(Rcx) : 0);
  Op.IsVital = true;
  return Op;
}

/// With a register as bit number, these reach past their memory operand.
static bool addressesBitString(const DecodedInstruction &Inst) {
  return llvm::is_contained({ZYDIS_MNEMONIC_BT, ZYDIS_MNEMONIC_BTS,
                             ZYDIS_MNEMONIC_BTR, ZYDIS_MNEMONIC_BTC},
                            Inst.Info.mnemonic) &&
         Inst.AllOperands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
         Inst.AllOperands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

std::optional<Operation> Lowerer::lower() {
  if (Info.meta.category == ZYDIS_CATEGORY_STRINGOP)
    return lowerString();
  if (!hasBoundedEffects(Info) || addressesBitString(Inst))
    return std::nullopt;
  for (const ZydisDecodedOperand &Operand : Inst.operands())
    if (!addOperand(Operand))
      return std::nullopt;

  constexpr Parts TrackedFlags = StatusFlags | DirectionFlag;
  if (const ZydisAccessedFlags *Flags = Info.cpu_flags) {
    Op.Reads |= Flags->tested & TrackedFlags;
    Op.Writes |=
        (Flags->modified | Flags->set_0 | Flags->set_1 | Flags->undefined) &
        TrackedFlags;
  }
  // Zydis 4.0 omits the flags that vptest and vtestps clear. Any VEX or EVEX
  // instruction that writes one status flag writes them all.
  if (!IsLegacy && Op.Writes & StatusFlags)
    Op.Writes |= StatusFlags;
  if (Info.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER)
    Op.Writes |= AllHighHalves;

  Op.Writes |= FloatFlags; // Unless a rule knows better.
  auto [ForIntegers, ForVectors, ForEvex] =
      HasForeignOperand ? Rules() : findRules(ruleName());
  if (IsLegacy || Info.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) {
    if (ForIntegers)
      bind(*ForIntegers);
    if (ForVectors)
      bind(*ForVectors);
  } else if (ForEvex && Info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
    bindEvex(*ForEvex);
  }
  Op.Reads |= Merged | Op.AddressGprs * gprPart(0);
  return Op;
}

std::optional<Operation> Lowerer::copyFirstOperand(Slot To, Parts Writes) {
  if (Info.operand_width != 64 || !addOperand(Inst.AllOperands[0]) ||
      HasForeignOperand)
    return std::nullopt;
  Op.Execute = makeCopy(To, To, 0, 0).Execute;
  Op.Operands = {To, Op.Operands[0], ZeroSlot};
  Op.Reads |= Op.AddressGprs * gprPart(0);
  Op.Writes = Writes;
  return Op;
}

std::optional<Operation> lower(const DecodedInstruction &Inst) {
  return Lowerer(Inst).lower();
}

Operation makeCopy(Slot To, Slot From, Parts Reads, Parts Writes) {
  return {.Execute = handlerFor(*findRules(ZYDIS_MNEMONIC_MOV).Integer, 64),
          .Reads = Reads,
          .Writes = Writes,
          .Operands = {To, From, ZeroSlot}};
}

std::optional<Operation> copyFirstOperand(const DecodedInstruction &Inst,
                                          Slot To, Parts Writes) {
  return Lowerer(Inst).copyFirstOperand(To, Writes);
}

} // namespace zbrs::x86
