//===- Trials.cpp - Holds instructions to the processor -------------------===//

#include "Trials.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace zbrs::x86 {
namespace {

class Trial {
public:
  Trial(Sandbox &Box, Random &Rng, const Form &Shape);

  /// Returns what is wrong, if anything.
  std::string run(bool HidesInputs);
  std::string describe() const {
    return disassemble(Inst) + " (" + llvm::toHex(Code) + ")";
  }

  bool WasExecuted = false;
  bool WasKnown = false;
  bool IsBeyondHost = false;

private:
  uint64_t edgyValue();
  void fill(uint8_t *Into, size_t Size);
  uint64_t *findGpr(ZydisRegister Register);
  uint64_t addressOf(const ZydisDecodedOperandMem &Address);
  bool aimOperands();
  void aimBranch();
  void hideInputs(CpuState &Cpu);

  Sandbox &Box;
  Random &Rng;
  DecodedInstruction Inst;
  Bytes Code;
  CpuState Start;
};

} // namespace

uint64_t Trial::edgyValue() {
  switch (Rng() % 8) {
  case 0:
    return Rng() % 3 - 1;
  case 1:
    return Rng() % 70;
  case 2:
    return (uint64_t(1) << ((8 << Rng() % 4) - Rng() % 2) % 64) - Rng() % 2;
  case 3:
    return int64_t(Rng()) >> Rng() % 64;
  case 4:
    return std::bit_cast<uint64_t>(double(int64_t(Rng()) >> Rng() % 64) / 4);
  case 5: {
    static constexpr uint32_t Floats[] = {0x7f800000, 0xfff00000, 0x7ff00000,
                                          0x4f000000, 0xcf000000, 0x43e00000,
                                          0x80000000, 0x3fc00000, 0};
    return uint64_t(Floats[Rng() % 9]) << 32 | Floats[Rng() % 9];
  }
  default:
    return Rng();
  }
}

/// Some lanes repeat the first register, so that comparisons find them equal.
void Trial::fill(uint8_t *Into, size_t Size) {
  for (size_t At = 0; At < Size; At += 8) {
    uint64_t Value = Rng() % 4 ? edgyValue() : Start.Gprs[Rax];
    std::memcpy(Into + At, &Value, 8);
  }
}

uint64_t *Trial::findGpr(ZydisRegister Register) {
  return ZydisRegisterGetClass(Register) == ZYDIS_REGCLASS_GPR64
             ? &Start.Gprs[Register - ZYDIS_REGISTER_RAX]
             : nullptr;
}

uint64_t Trial::addressOf(const ZydisDecodedOperandMem &Address) {
  uint64_t *Base = findGpr(Address.base), *Index = findGpr(Address.index);
  return Address.disp.value +
         (Address.segment == ZYDIS_REGISTER_FS ? Start.FsBase : 0) +
         (Base ? *Base : 0) + (Index ? *Index * Address.scale : 0) +
         (Address.base == ZYDIS_REGISTER_RIP ? Box.entry() + Code.size() : 0);
}

/// Tries to bring each memory operand into the middle of the window.
bool Trial::aimOperands() {
  constexpr uint64_t Margin = 64, Range = 96;
  auto IsAccess = [](const ZydisDecodedOperand &Operand) {
    return Operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
           Operand.mem.type == ZYDIS_MEMOP_TYPE_MEM;
  };
  auto Accesses = llvm::make_filter_range(
      llvm::MutableArrayRef(Inst.AllOperands.data(), Inst.Info.operand_count),
      IsAccess);
  for (ZydisDecodedOperand &Operand : Accesses) {
    uint64_t Offset = Rng() % Range & (Rng() % 4 ? -64 : -1);
    uint64_t Miss = Box.window() + Margin + Offset - addressOf(Operand.mem);
    if (uint64_t *Base = findGpr(Operand.mem.base)) {
      *Base += Miss;
    } else if (Operand.mem.base == ZYDIS_REGISTER_RIP ||
               Inst.Info.raw.disp.size == 64) {
      Operand.mem.disp.value += Miss;
      std::memcpy(&Code[Inst.Info.raw.disp.offset], &Operand.mem.disp.value,
                  Inst.Info.raw.disp.size / 8);
    }
  }
  return llvm::all_of(Accesses, [&](const ZydisDecodedOperand &Operand) {
    return addressOf(Operand.mem) - Box.window() - Margin < Range;
  });
}

/// Sends a branch to a place past the code.
void Trial::aimBranch() {
  uint64_t Distance = 1 + Rng() % 100, Target = Box.entry() + 16 + Distance;
  const ZydisDecodedOperand &First = Inst.AllOperands[0];
  if (const auto &Raw = Inst.Info.raw.imm[0]; Raw.is_relative)
    std::memcpy(&Code[Raw.offset], &Distance, Raw.size / 8);
  else if (First.type == ZYDIS_OPERAND_TYPE_MEMORY)
    std::memcpy(Sandbox::at(addressOf(First.mem)), &Target, 8);
  else if (Inst.Info.mnemonic == ZYDIS_MNEMONIC_RET)
    std::memcpy(Sandbox::at(Start.Gprs[Rsp]), &Target, 8);
  else if (uint64_t *Register = findGpr(First.reg.value))
    *Register = Target;
}

Trial::Trial(Sandbox &Box, Random &Rng, const Form &Shape)
    : Box(Box), Rng(Rng) {
  Start.FsBase = reinterpret_cast<uint64_t>(__builtin_thread_pointer());
  do {
    Code = encodeAtRandom(Shape, Rng, Inst);
    Start.Gprs[Rax] = edgyValue();
    fill(reinterpret_cast<uint8_t *>(&Start.Gprs[Rcx]), 8 * (NumGprs - 1));
    if (Inst.Info.meta.category == ZYDIS_CATEGORY_STRINGOP)
      Start.Gprs[Rcx] = Rng() % (64 * 8 / Inst.Info.operand_width + 1);
  } while (!aimOperands());
  for (Vector &Register : Start.Vectors)
    fill(Register.data(), Register.size());
  fill(reinterpret_cast<uint8_t *>(Start.Masks.data()), sizeof(Start.Masks));
  fill(Sandbox::at(Box.window()), Sandbox::WindowSize);
  // Any rounding and precision, with every exception masked.
  Start.X87Control = 0x7f | (Rng() & 0xf00);
  Start.MayHaveShadowStack = false;
  Start.Flags = (Rng() & StatusFlags) | flagIf(Rng() % 8 == 0, DirectionFlag);
  if (Inst.Info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
    aimBranch();
  Box.load(Code);
}

void Trial::hideInputs(CpuState &Cpu) {
  Parts Hidden = Rng();
  Hidden &= Rng() & (-gprPart(0) | StatusFlags | DirectionFlag | EvexRegisters);
  Cpu.Unknown |= Hidden;
  if (Hidden & EvexRegisters) {
    fill(Cpu.Vectors[16].data(), 16 * sizeof(Vector));
    Cpu.Masks.fill(Rng());
  }
  if (Rng() % 2)
    Cpu.X87Control.reset();
  Cpu.Flags ^= Rng() & Hidden & (StatusFlags | DirectionFlag);
  for (unsigned I = 0; I < NumGprs; ++I) {
    if (Hidden & gprPart(I))
      Cpu.Gprs[I] ^= Rng() % 2 ? Rng() : 32;
    if (Hidden & lowHalf(I))
      fill(Cpu.Vectors[I].data(), 16);
    if (Hidden & highHalf(I))
      fill(&Cpu.Vectors[I][16], sizeof(Vector) - 16);
  }
}

std::string Trial::run(bool HidesInputs) {
  CpuState Foreseen = Start, Real = Start;
  constexpr uint32_t StickyBits = 0x3f;
  uint32_t Mxcsr = Sandbox::DefaultMxcsr | (Rng() & StickyBits);
  if (HidesInputs) {
    constexpr uint32_t RoundingAndDenormals = 0xe040;
    Mxcsr |= Rng() % 2 ? Rng() & RoundingAndDenormals : 0;
    hideInputs(Foreseen);
  }
  Foreseen.setMxcsr(Mxcsr);
  Run Result = Box.interpret(Foreseen);
  // Only now is it known to be safe to execute.
  if (!ranToEnd(Result))
    return "";

  int Signal = Box.execute(Real, Mxcsr);
  IsBeyondHost = Signal == SIGILL && Real.Rip == Box.entry();
  if (IsBeyondHost)
    return "";
  if (Signal != SIGILL)
    return "it faults";
  WasExecuted = true;
  bool HasBranched = Real.Rip != Box.entry() + Code.size();
  if (Result.Branches.size() != HasBranched ||
      (HasBranched && (uint64_t(Result.Branches[0].From) != Box.entry() ||
                       uint64_t(Result.Branches[0].To) != Real.Rip)))
    return "the branch is wrong";

  // AMD and Intel differ on the zero flag after a bit test.
  Parts Undefined = Inst.Info.cpu_flags ? Inst.Info.cpu_flags->undefined : 0;
  Undefined |= flagIf(Inst.Info.meta.category == ZYDIS_CATEGORY_BITBYTE &&
                          Undefined & OverflowFlag,
                      ZeroFlag);
  WasKnown = !(Foreseen.Unknown & ~Undefined) && Box.knowsWindow();
  return Box.findDifference(Foreseen, Real);
}

static std::string checkForms(FormFilter Selects, unsigned NumTrials,
                              bool MustKnow) {
  if (!__builtin_cpu_supports("avx"))
    return "";
  Sandbox Box;
  Random Rng(1); // NOLINT(cert-msc51-cpp,cert-msc32-c)
  std::string Report;
  bool HasExecuted = false;
  for (const Form &Shape : llvm::make_filter_range(allForms(), Selects)) {
    bool IsSettled = !MustKnow;
    for (unsigned I = 0; I < NumTrials || !IsSettled; ++I) {
      Trial Each(Box, Rng, Shape);
      std::string Wrong = Each.run(/*HidesInputs=*/I % 3 == 2);
      HasExecuted |= Each.WasExecuted;
      IsSettled |= Each.WasKnown;
      if (!IsSettled && I > 10 * NumTrials)
        Wrong = "its results are never known";
      if (!Wrong.empty())
        Report += Each.describe() + ": " + Wrong + "\n";
      if (!Wrong.empty() || Each.IsBeyondHost)
        break;
    }
  }
  return HasExecuted ? Report : Report + "nothing was executed\n";
}

std::string checkSound(FormFilter Selects, unsigned NumTrials) {
  return checkForms(Selects, NumTrials, /*MustKnow=*/false);
}

std::string checkModelled(FormFilter Selects) {
  return checkForms(Selects, 90, /*MustKnow=*/true);
}

/// MMX, segment and system registers have no place in the model.
static bool hasForeignRegister(const Form &Shape) {
  return llvm::any_of(Shape.Example.operands(), [](const auto &Operand) {
    return Operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
           llvm::is_contained({ZYDIS_REGCLASS_MMX, ZYDIS_REGCLASS_SEGMENT,
                               ZYDIS_REGCLASS_CONTROL, ZYDIS_REGCLASS_DEBUG},
                              ZydisRegisterGetClass(Operand.reg.value));
  });
}

std::string checkMnemonics(std::span<const StringRef> Mnemonics,
                           FormFilter Gaps, bool IsEvex) {
  std::vector<StringRef> Unused(Mnemonics.begin(), Mnemonics.end());
  std::string Report = checkModelled([&](const Form &Shape) {
    StringRef Name = Shape.name();
    if (Shape.IsVex)
      Name.consume_front("v");
    if (!llvm::is_contained(Mnemonics, Name) || hasForeignRegister(Shape) ||
        Shape.IsEvex != IsEvex || Gaps(Shape))
      return false;
    llvm::erase(Unused, Name);
    return true;
  });
  if (__builtin_cpu_supports("avx") && !Unused.empty())
    Report += "rules with no form: " + llvm::join(Unused, " ");
  return Report;
}

} // namespace zbrs::x86
