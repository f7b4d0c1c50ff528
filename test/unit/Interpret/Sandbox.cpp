//===- Sandbox.cpp - Runs code on the processor and in the interpreter ----===//

#include "Sandbox.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

using zbrs::x86::CpuState;

static_assert(offsetof(CpuState, Rip) == 128 &&
              offsetof(CpuState, Flags) == 136 &&
              offsetof(CpuState, Vectors) == 160 &&
              offsetof(CpuState, Masks) == 2208);

/// Loads every register and jumps to Rip. The signal handler sends the thread
/// on to leaveSandbox, which stores them and returns to the caller.
extern "C" void enterSandbox(CpuState *Cpu, const uint32_t *Mxcsr,
                             bool HasAvx512);
extern "C" void leaveSandbox();
asm(R"(
  .pushsection .text
  .intel_syntax noprefix
  .lcomm SandboxState, 8
  .lcomm SandboxStack, 8
  .lcomm SandboxScratch, 8
  .lcomm SandboxHasAvx512, 1
enterSandbox:
  .irp r, rbx, rbp, r12, r13, r14, r15
  push \r
  .endr
  push rax
  stmxcsr [rsp]
  ldmxcsr [rsi]
  mov [rip + SandboxState], rdi
  mov [rip + SandboxStack], rsp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  vmovdqu ymm\n, [rdi + 160 + 64 * \n]
  .endr
  mov [rip + SandboxHasAvx512], dl
  test dl, dl
  jz 1f
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  vmovdqu64 zmm\n, [rdi + 160 + 64 * \n]
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  kmovq k\n, [rdi + 2208 + 8 * \n]
  .endr
1:
  push qword ptr [rdi + 128]
  pop qword ptr [rip + SandboxScratch]
  push qword ptr [rdi + 136]
  popfq
  mov rax, [rdi]
  mov rcx, [rdi + 8]
  mov rdx, [rdi + 16]
  mov rbx, [rdi + 24]
  mov rsp, [rdi + 32]
  mov rbp, [rdi + 40]
  mov rsi, [rdi + 48]
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
  mov r\n, [rdi + 8 * \n]
  .endr
  mov rdi, [rdi + 56]
  jmp qword ptr [rip + SandboxScratch]
leaveSandbox:
  mov rsp, [rip + SandboxStack]
  mov rdi, [rip + SandboxState]
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  vmovdqu [rdi + 160 + 64 * \n], ymm\n
  .endr
  cmp byte ptr [rip + SandboxHasAvx512], 0
  je 1f
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  vmovdqu64 [rdi + 160 + 64 * \n], zmm\n
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  kmovq [rdi + 2208 + 8 * \n], k\n
  .endr
1:
  vzeroupper
  fninit
  cld
  ldmxcsr [rsp]
  .irp r, rax, r15, r14, r13, r12, rbp, rbx
  pop \r
  .endr
  ret
  .att_syntax
  .popsection
)");

namespace zbrs::x86 {

static constexpr unsigned NumSandboxPages = 5;
static constexpr uint8_t NoInstruction = 0x06;

static CpuState *RunningCpu;
static volatile int EndingSignal;

static void onSandboxSignal(int Signal, siginfo_t *, void *Context) {
  if (!RunningCpu)
    std::abort();
  mcontext_t &State = static_cast<ucontext_t *>(Context)->uc_mcontext;
  greg_t *Saved = State.gregs;
  static constexpr int Order[] = {
      REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
      REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  for (unsigned I = 0; I < NumGprs; ++I)
    RunningCpu->Gprs[I] = Saved[Order[I]];
  RunningCpu->X87Control = State.fpregs->cwd;
  RunningCpu->Mxcsr = State.fpregs->mxcsr;
  RunningCpu->Flags = Saved[REG_EFL];
  RunningCpu->Rip = Saved[REG_RIP];
  Saved[REG_RIP] = reinterpret_cast<greg_t>(leaveSandbox);
  EndingSignal = Signal;
}

Sandbox::Sandbox() : SignalStack(256 << 10) {
  Base = reinterpret_cast<uint64_t>(::mmap(nullptr, NumSandboxPages * PageSize,
                                           PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ::mprotect(at(page(0)), PageSize, PROT_READ | PROT_WRITE | PROT_EXEC);
  ::mprotect(at(readOnlyPage()), PageSize, PROT_READ);
  ::mprotect(at(absentPage()), PageSize, PROT_NONE);
  std::memset(at(page(0)), NoInstruction, PageSize);
  Regions = {{page(0), page(1), false, true},
             {page(1), page(3), true, false},
             {page(3), page(4), false, false}};

  stack_t Stack{.ss_sp = SignalStack.data(), .ss_size = SignalStack.size()};
  ::sigaltstack(&Stack, &OldStack);
  struct sigaction Action{};
  Action.sa_sigaction = onSandboxSignal;
  Action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (size_t I = 0; I < Signals.size(); ++I)
    ::sigaction(Signals[I], &Action, &OldActions[I]);
}

Sandbox::~Sandbox() {
  for (size_t I = 0; I < Signals.size(); ++I)
    ::sigaction(Signals[I], &OldActions[I], nullptr);
  ::sigaltstack(&OldStack, nullptr);
  ::munmap(at(Base), NumSandboxPages * PageSize);
}

void Sandbox::overwrite(const Bytes &Code) {
  std::memset(at(entry()), NoInstruction, 64);
  std::memcpy(at(entry()), Code.data(), Code.size());
}

void Sandbox::load(const Bytes &Code) {
  overwrite(Code);
  Regions[0].CacheBias += PageSize;
}

Run Sandbox::interpret(CpuState &Cpu, const RunLimits &Limits, bool IsShared) {
  Cpu.Rip = entry();
  return Model.run({::getpid(), Regions, IsShared}, Cpu, Limits);
}

int Sandbox::execute(CpuState &Cpu, uint32_t Mxcsr) {
  Cpu.Rip = entry();
  RunningCpu = &Cpu;
  if (Cpu.X87Control)
    asm volatile("fldcw %0" : : "m"(*Cpu.X87Control));
  enterSandbox(&Cpu, &Mxcsr, hasAvx512());
  RunningCpu = nullptr;
  return EndingSignal;
}

std::string Sandbox::findDifference(const CpuState &Foreseen,
                                    const CpuState &Real) {
  for (unsigned I = 0; I < NumGprs; ++I)
    if (!(Foreseen.Unknown & gprPart(I)) && Foreseen.Gprs[I] != Real.Gprs[I])
      return llvm::formatv("register {0} is {1:x}, not {2:x}", I, Real.Gprs[I],
                           Foreseen.Gprs[I]);
  if (Parts Wrong = (Foreseen.Flags ^ Real.Flags) & ~Foreseen.Unknown &
                    (StatusFlags | DirectionFlag))
    return llvm::formatv("flags {0:x} are wrong", Wrong);
  if (Foreseen.X87Control && Foreseen.X87Control != Real.X87Control)
    return "the x87 control word is wrong";
  if (Foreseen.Mxcsr && !(Foreseen.Unknown & FloatFlags) &&
      Foreseen.Mxcsr != Real.Mxcsr)
    return "MXCSR is wrong";
  for (unsigned I = 0; I < Real.Vectors.size(); ++I)
    for (unsigned At = 0; At < (hasAvx512() ? 64 : 32); At += 16)
      if (Parts Part = I >= 16 ? EvexRegisters
                       : At    ? highHalf(I)
                               : lowHalf(I);
          !(Foreseen.Unknown & Part) &&
          std::memcmp(&Foreseen.Vectors[I][At], &Real.Vectors[I][At], 16) != 0)
        return llvm::formatv("vector {0} is wrong from byte {1}", I, At);
  if (!(Foreseen.Unknown & EvexRegisters) && Foreseen.Masks != Real.Masks)
    return "a mask is wrong";
  for (unsigned I = 0; I < WindowSize; ++I)
    if (auto Byte = peek(window() + I); Byte && *Byte != *at(window() + I))
      return llvm::formatv("byte {0} of memory is wrong", I);
  return "";
}

bool Sandbox::knowsWindow() {
  for (unsigned I = 0; I < WindowSize; ++I)
    if (!peek(window() + I))
      return false;
  return true;
}

} // namespace zbrs::x86
