//===- Stepper.cpp - Follows a thread from branch to branch ---------------===//

#include "Stepper.h"

#include <cerrno>
#include <sys/syscall.h>

namespace zbrs {

using Transfer = SteppedInstruction::Transfer;

constexpr unsigned BreakpointAddressRegister = 0;
constexpr unsigned BreakpointControlRegister = 7;
constexpr uint64_t EnableFirstBreakpoint = 1;
constexpr uint64_t TrapBit = 1 << (SIGTRAP - 1);

void Stepper::borrowThread() {
  // After EINTR, a temporary signal mask (as of ppoll) may be in force, and
  // setting the mask would lose it. A signal comes before any trap then.
  if (Core || (int64_t(Regs->orig_rax) >= 0 && int64_t(Regs->rax) == -EINTR))
    return;
  Core.emplace(Thread.tid());
  // Unblock SIGTRAP, or the kernel would reset its handler at the first trap.
  if (uint64_t Mask = Thread.signalMask(); Mask & TrapBit) {
    OwnSignalMask = Mask;
    Thread.setSignalMask(Mask & ~TrapBit);
  }
}

void Stepper::returnThread() {
  if (std::exchange(Breakpoint, std::nullopt))
    Thread.setDebugRegister(BreakpointControlRegister, 0);
  Core.reset();
  if (OwnSignalMask)
    Thread.setSignalMask(*std::exchange(OwnSignalMask, std::nullopt));
}

bool Stepper::setBreakpoint(uint64_t Address) {
  if (Breakpoint == Address)
    return true;
  if (!HasBreakpoints || isKernel(RuntimeAddress(Address)))
    return false;
  HasBreakpoints =
      Thread.setDebugRegister(BreakpointAddressRegister, Address) &&
      (Breakpoint || Thread.setDebugRegister(BreakpointControlRegister,
                                             EnableFirstBreakpoint));
  if (HasBreakpoints)
    Breakpoint = Address;
  return HasBreakpoints;
}

std::optional<uint64_t> Stepper::predictSuccessor() const {
  switch (First.Kind) {
  case Transfer::Return:
    return Memory.readWord(Regs->rsp);
  case Transfer::Indirect:
  case Transfer::Opaque:
    return std::nullopt;
  default:
    return IsTaken ? First.Target : First.next();
  }
}

bool Stepper::planRun(TraceeCodeReader &Code) {
  if (!Successor || !HasBreakpoints)
    return false;
  SteppedInstruction End = Code.decode(*Successor);
  while (End.isPlain())
    End = Code.decode(End.next());
  // A loop is single-stepped, as a return to its start looks like no progress.
  bool IsLoop = *Successor <= First.Address && First.Address <= End.Address;
  return !IsLoop && setBreakpoint(End.Address);
}

Stepper::MoveKind Stepper::plan() {
  if (!Regs)
    Regs = Thread.registers();
  if (!Regs)
    return EnterCall; // The thread was killed, so any request will do.
  TraceeCodeReader Code(Memory);
  First = Code.decode(Regs->rip);
  if (isRestartingCall(*Regs)) {
    Successor = Regs->rip;
  } else if (First.Kind == Transfer::SystemCall) {
    Successor = First.next();
  } else {
    borrowThread();
    IsTaken = First.isTaken(*Regs);
    Successor = predictSuccessor();
    return planRun(Code) ? Run : Step;
  }
  returnThread();
  return EnterCall;
}

void Stepper::advance() {
  if (Move == None)
    Move = plan();
  Thread.resume(Move == Skip   ? Tracee::Resume::Freely
                : Move == Step ? Tracee::Resume::OneInstruction
                               : Tracee::Resume::ToSystemCall);
}

void Stepper::skipTo(uint64_t Address) {
  if (!(Thread.signalMask() & TrapBit) && setBreakpoint(Address))
    Move = Skip;
}

bool Stepper::isOurTrap(uint64_t Pc) const {
  // A single step that moved the PC has trapped, so skip PTRACE_GETSIGINFO.
  if (Move == Step && Pc != First.Address && First.Kind != Transfer::Opaque)
    return true;
  int Code = Thread.signalCode();
  return Code == TRAP_HWBKPT || (Move == Step && Code == TRAP_TRACE);
}

Progress Stepper::settle(uint64_t Pc) const {
  bool IsExpected = Move == Run ? *Successor <= Pc && Pc <= *Breakpoint
                    : Successor ? Pc == *Successor
                                : First.Kind == Transfer::Indirect;
  // The PC stays put for a rep prefix or a leftover breakpoint: no branch ran.
  if (Pc == First.Address &&
      (First.isPlain() || Move == Run || Thread.signalCode() != TRAP_TRACE))
    return {};
  if (!IsExpected)
    return {.IsGap = true};
  if (!IsTaken)
    return {};
  return {.Branch = perf::BranchEntry{RuntimeAddress(First.Address),
                                      RuntimeAddress(Successor.value_or(Pc))}};
}

void Stepper::hideTrapFlag() const {
  // Clear the trap flag, bit 8, in the flags that a stepped pushf has stored.
  uint8_t Byte;
  if (!Memory.read(Regs->rsp + 1, {&Byte, 1}).empty())
    Memory.writeByte(Regs->rsp + 1, Byte & ~1);
}

Progress Stepper::onSignal(int Signal) {
  Regs = Thread.registers();
  Progress Outcome{.IsSignal = true};
  if (Regs && awaitsTrap()) {
    Outcome =
        Move == Skip ? Progress{.MayHaveMapped = true} : settle(Regs->rip);
    Outcome.IsSignal = Signal != SIGTRAP || !isOurTrap(Regs->rip);
    if (Move == Step && First.Kind == Transfer::PushFlags &&
        Regs->rip == First.next())
      hideTrapFlag();
  }
  Move = None;
  return Outcome;
}

static bool mayMap(uint64_t Call) {
  return Call == SYS_mmap || Call == SYS_mprotect || Call == SYS_mremap ||
         Call == SYS_munmap || Call == SYS_pkey_mprotect || Call == SYS_shmat;
}

Progress Stepper::onSystemCallStop() {
  if (Move != LeaveCall) {
    // An unplanned system call means the kernel moved the PC, e.g. for rseq.
    bool WasDiverted = Move != EnterCall;
    returnThread();
    Move = LeaveCall;
    return {.IsGap = WasDiverted};
  }
  Move = None;
  Regs = Thread.registers();
  // A negative orig_rax means sigreturn, which moves the PC without a branch.
  return {.IsGap =
              !Regs || Regs->rip != Successor || int64_t(Regs->orig_rax) < 0,
          .MayHaveMapped = Regs && mayMap(Regs->orig_rax)};
}

} // namespace zbrs
