//===- Stepper.h - Follows a thread from branch to branch -----------------===//
//
// The thread advances in moves. A move holds at most one branch, at its start.
// If the branch's target is known beforehand, the move runs on to a hardware
// breakpoint at the next branch. Otherwise, or if no breakpoint is available,
// it single-steps one instruction. Either way a branch is recorded only after
// the thread has been seen to take it.
//
// A system call is a move of its own, and must not observe the tracer: the
// thread has its own affinity and signal mask, and no trap flag.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_STEPPER_H
#define ZBRS_LIB_SOFTSAMPLE_STEPPER_H

#include "Instruction.h"
#include "ScopedCpuPin.h"

#include "zbrs/PerfData/Format.h"

namespace zbrs {

/// What a thread did between two of the Stepper's stops.
struct Progress {
  std::optional<perf::BranchEntry> Branch;
  /// Control moved without a branch, so the current branch stack must end.
  bool IsGap = false;
  bool MayHaveMapped = false;
  /// The stop is for the program's own signal, not for a stepping trap.
  bool IsSignal = false;
};

class Stepper {
public:
  Stepper(Tracee Thread, const ProcessMemory &Memory)
      : Thread(Thread), Memory(Memory) {}
  Stepper(const Stepper &) = delete;
  /// Restores the stopped thread's debug registers, affinity and signal mask.
  ~Stepper() { returnThread(); }

  /// Resumes the thread until its next trap or system call stop.
  void advance();
  /// Lets the thread run unrecorded to \p Address, if a breakpoint can be set.
  void skipTo(uint64_t Address);
  Progress onSignal(int Signal);
  Progress onSystemCallStop();

  /// Call if an exec has reused the thread's id, so that no mask is restored.
  void forgetSignalMask() { OwnSignalMask.reset(); }

  /// Whether a breakpoint or single-step SIGTRAP is expected or pending.
  bool awaitsTrap() const {
    return Move == Skip || Move == Step || Move == Run;
  }

private:
  enum MoveKind { None, Skip, Step, Run, EnterCall, LeaveCall };

  MoveKind plan();
  bool planRun(TraceeCodeReader &Code);
  std::optional<uint64_t> predictSuccessor() const;
  bool setBreakpoint(uint64_t Address);
  void borrowThread();
  void returnThread();
  bool isOurTrap(uint64_t Pc) const;
  Progress settle(uint64_t Pc) const;
  void hideTrapFlag() const;

  Tracee Thread;
  const ProcessMemory &Memory;
  /// The registers at the last stop, if they have been read.
  std::optional<Registers> Regs;

  MoveKind Move = None;
  SteppedInstruction First;
  bool IsTaken = false;
  std::optional<uint64_t> Successor;

  std::optional<uint64_t> Breakpoint;
  bool HasBreakpoints = true;
  std::optional<ScopedCpuPin> Core;
  std::optional<uint64_t> OwnSignalMask;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_STEPPER_H
