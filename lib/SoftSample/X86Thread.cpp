//===- X86Thread.cpp - The registers of an x86-64 thread ------------------===//

#include "HostThread.h"

#include <cpuid.h>
#include <cstring>

namespace zbrs {

/// Whether the thread is returning from a system call or fault. Sampling it
/// there would charge the kernel's time to the user code that follows.
static bool comesFromKernel(const Registers &Regs) {
  constexpr uint64_t ResumeFlag = 1 << 16; // EFLAGS.RF, set by a fault.
  return int64_t(Regs.orig_rax) >= 0 || Regs.eflags & ResumeFlag;
}

/// A thread stopped in an rseq critical section resumes at its abort handler.
static bool isInRestartableSequence(Tracee Thread, const ProcessMemory &Memory,
                                    uint64_t Pc) {
  // Offsets in struct rseq and struct rseq_cs.
  constexpr uint64_t SectionField = 8, StartField = 8, LengthField = 16;
  uint64_t Area = Thread.rseqArea();
  uint64_t Section =
      Area ? Memory.readWord(Area + SectionField).value_or(0) : 0;
  return Section && Pc - Memory.readWord(Section + StartField).value_or(0) <
                        Memory.readWord(Section + LengthField).value_or(0);
}

namespace {

/// A thread's XSAVE area, in the standard format whose offsets CPUID reports.
class ExtendedState {
public:
  enum Component { YmmHigh = 2, Masks = 5, ZmmHigh = 6, UpperZmms = 7 };

  explicit ExtendedState(Tracee Thread)
      : Size(Thread.readExtendedState(Area.data(), Area.size())) {}

  Bytes legacy() const { return slice(0, sizeof(user_fpregs_struct)); }

  /// Returns a component's bytes; empty if the thread lacks those registers.
  Bytes find(Component Which) const {
    static const auto Places = [] {
      std::array<std::pair<unsigned, unsigned>, UpperZmms + 1> All{};
      for (unsigned I = YmmHigh, Unused; I <= UpperZmms; ++I)
        __get_cpuid_count(0xd, I, &All[I].second, &All[I].first, &Unused,
                          &Unused);
      return All;
    }();
    return slice(Places[Which].first, Places[Which].second);
  }

private:
  Bytes slice(size_t Offset, size_t Length) const {
    return Offset + Length <= Size ? Bytes(Area).subspan(Offset, Length)
                                   : Bytes();
  }

  std::array<uint8_t, 2688> Area; ///< Large enough for the AVX-512 state.
  size_t Size;
};

} // namespace

static void readVectors(Tracee Thread, x86::CpuState &Cpu) {
  ExtendedState State(Thread);
  // Splits \p From over 16 registers from \p First, at byte offset \p At.
  auto Spread = [&](Bytes From, unsigned First, unsigned At) {
    for (size_t I = 0, Part = From.size() / 16; Part && I < 16; ++I)
      std::memcpy(&Cpu.Vectors[First + I][At], &From[I * Part], Part);
    return !From.empty();
  };
  if (State.legacy().empty()) {
    Cpu.Unknown |= -x86::lowHalf(0) | x86::EvexRegisters | x86::FloatMode;
    return;
  }
  auto Legacy = ByteCursor(State.legacy()).read<user_fpregs_struct>();
  Spread(State.legacy().subspan(offsetof(user_fpregs_struct, xmm_space),
                                sizeof(Legacy.xmm_space)),
         0, 0);
  Cpu.setMxcsr(Legacy.mxcsr);
  Cpu.X87Control = Legacy.cwd;
  if (!Spread(State.find(ExtendedState::YmmHigh), 0, 16))
    Cpu.Unknown |= x86::AllHighHalves;
  Spread(State.find(ExtendedState::ZmmHigh), 0, 32);
  if (Spread(State.find(ExtendedState::UpperZmms), 16, 0))
    Cpu.Masks = ByteCursor(State.find(ExtendedState::Masks))
                    .read<decltype(Cpu.Masks)>();
  else
    Cpu.Unknown |= x86::EvexRegisters;
}

x86::CpuState readCpu(Tracee Thread, const Registers &R) {
  x86::CpuState Cpu{{R.rax, R.rcx, R.rdx, R.rbx, R.rsp, R.rbp, R.rsi, R.rdi,
                     R.r8, R.r9, R.r10, R.r11, R.r12, R.r13, R.r14, R.r15},
                    R.rip,
                    R.eflags,
                    R.fs_base,
                    R.gs_base};
  readVectors(Thread, Cpu);
  Cpu.MayHaveShadowStack = Thread.mayHaveShadowStack();
  return Cpu;
}

ThreadPlace readThread(Tracee Thread, const ProcessMemory &Memory,
                       x86::CpuState &Cpu) {
  std::optional<Registers> Regs = Thread.registers();
  if (Regs && !runs64BitCode(*Regs))
    return ThreadPlace::ForeignCode;
  if (!Regs || comesFromKernel(*Regs) ||
      isInRestartableSequence(Thread, Memory, Regs->rip))
    return ThreadPlace::Unsuitable;
  Cpu = readCpu(Thread, *Regs);
  return ThreadPlace::UserCode;
}

} // namespace zbrs
