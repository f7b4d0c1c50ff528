//===- Stepper.h - Follows a thread from branch to branch -----------------===//
//
// The thread advances in moves, each of which holds at most one branch, at its
// start. Where the registers show that branch's outcome, the move runs on to a
// hardware breakpoint at the next branch. Otherwise, or with no breakpoint to
// be had, it is one instruction under the trap flag. Either way a branch counts
// only after the processor has been seen to go there.
//
// A system call is a move of its own, made with nothing of ours in place: the
// thread has its own affinity and signal mask, and no trap flag.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_STEPPER_H
#define ZBRS_LIB_SOFTSAMPLE_STEPPER_H

#include "Instruction.h"
#include "ScopedCpuPin.h"

#include "zbrs/PerfData/Format.h"

namespace zbrs {

/// What a thread did in one move.
struct Progress {
  std::optional<perf::BranchEntry> Branch;
  /// Control then went where no branch took it, so no stack may go on.
  bool IsGap = false;
  bool MayHaveMapped = false;
  /// The stop is a signal for the program, and not the end of the move.
  bool IsSignal = false;
};

class Stepper {
public:
  Stepper(Tracee Thread, const ProcessMemory &Memory)
      : Thread(Thread), Memory(Memory) {}
  Stepper(const Stepper &) = delete;
  /// Takes everything of ours off the thread, which must be stopped or dead.
  ~Stepper() { returnThread(); }

  /// Resumes the thread: starts a move, or goes on with the present one.
  void advance();
  /// Makes the first move a free and unrecorded run to \p Address, if it can.
  void skipTo(uint64_t Address);
  Progress onSignal(int Signal);
  Progress onSystemCallStop();

  /// Call if the thread is dead and another has its id, as after an exec.
  void forgetSignalMask() { OwnSignalMask.reset(); }

  /// Whether a trap of ours is on its way, or may already be pending.
  bool awaitsTrap() const {
    return Move == Skip || Move == Step || Move == Run;
  }

private:
  enum MoveKind { None, Skip, Step, Run, EnterCall, LeaveCall };

  MoveKind plan();
  bool planRun(CodeReader &Code);
  std::optional<uint64_t> predictSuccessor() const;
  bool setBreakpoint(uint64_t Address);
  void borrowThread();
  void returnThread();
  bool isOurTrap(uint64_t Pc) const;
  Progress settle(uint64_t Pc) const;
  void hideTrapFlag() const;

  Tracee Thread;
  const ProcessMemory &Memory;
  /// As of the last stop, if they were read then.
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
