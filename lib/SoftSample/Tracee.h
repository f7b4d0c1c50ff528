//===- Tracee.h - One thread under ptrace ---------------------------------===//
//
// A stopped thread can be killed at any moment, and then every ptrace request
// fails. The tracer's next wait reports the death, so requests whose result is
// not needed ignore errors.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_TRACEE_H
#define ZBRS_LIB_SOFTSAMPLE_TRACEE_H

#include "zbrs/Support/FileDescriptor.h"

#include <csignal>
#include <optional>
#include <sys/user.h>

namespace zbrs {

using Registers = user_regs_struct;

/// Access to a process's memory, valid until its next exec.
class ProcessMemory {
public:
  ProcessMemory() = default;
  /// Writing to another user's process takes more privilege than reading.
  explicit ProcessMemory(pid_t Tid, bool MayWrite = true);

  /// Returns the part of \p Buffer that could be filled.
  Bytes read(uint64_t Address, std::span<uint8_t> Buffer) const;
  std::optional<uint64_t> readWord(uint64_t Address) const;
  void writeByte(uint64_t Address, uint8_t Value) const;
  int descriptor() const { return File.get(); }
  bool isReadable() const { return bool(File); }

private:
  FileDescriptor File;
};

class Tracee {
public:
  enum class Resume { Freely, ToSystemCall, OneInstruction };

  explicit Tracee(pid_t Tid) : Tid(Tid) {}

  pid_t tid() const { return Tid; }

  /// The signal of a stop at the start or end of a system call.
  static constexpr int SystemCallStop = SIGTRAP | 0x80;

  /// Starts to trace the thread. Sets errno on failure.
  bool seize(bool FollowsChildren) const;
  void resume(Resume Mode, int Signal = 0) const;
  /// Leaves the thread in its job-control stop until SIGCONT comes.
  void listen() const;
  /// Makes the thread stop before it next runs user code.
  void interrupt() const;
  bool detach(int Signal) const;
  /// Has the kernel kill the process if the tracer exits before detaching.
  void tieToTracer() const;

  std::optional<Registers> registers() const;
  void setRegisters(const Registers &Regs) const;
  /// Reads up to \p Size bytes of the XSAVE area, and returns the number read.
  size_t readExtendedState(void *Into, size_t Size) const;
  bool mayHaveShadowStack() const;
  /// The address of the thread's struct rseq, or 0.
  uint64_t rseqArea() const;
  /// The si_code of the signal that stopped the thread.
  int signalCode() const;
  /// The O_ASYNC descriptor that sent the current stop's signal, or -1.
  int signalDescriptor() const;
  /// The new task's id at a fork or clone event; the former id at an exec.
  pid_t eventTid() const;
  uint64_t signalMask() const;
  void setSignalMask(uint64_t Mask) const;
  bool setDebugRegister(unsigned Number, uint64_t Value) const;

  /// Makes the kernel restart a call that failed with EINTR, unless a handler
  /// is to run. Some calls, such as epoll_wait(), fail on any ptrace stop.
  void undoInterruption() const;

private:
  pid_t Tid;
};

inline bool runs64BitCode(const Registers &Regs) {
  constexpr uint64_t UserCodeSegment = 0x33;
  return Regs.cs == UserCodeSegment;
}

/// Whether the thread is on its way out of a system call that will run again.
bool isRestartingCall(const Registers &Regs);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_TRACEE_H
