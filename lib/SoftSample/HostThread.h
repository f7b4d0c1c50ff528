//===- HostThread.h - The registers of a thread on this host --------------===//
//
// A port to another architecture must replace this, Tracee and the interpreter.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_HOSTTHREAD_H
#define ZBRS_LIB_SOFTSAMPLE_HOSTTHREAD_H

#include "Tracee.h"

#include "zbrs/Interpret/Interpreter.h"

namespace zbrs {

namespace host = x86;

enum class ThreadPlace {
  UserCode,
  /// Not to be sampled: the thread is in a restartable sequence, or is leaving
  /// the kernel, whose time would be charged to the code that follows.
  Unsuitable,
  ForeignCode, ///< Not 64-bit code, so it cannot be interpreted.
};

/// Fills in \p Cpu if the stopped thread is in UserCode.
ThreadPlace readThread(Tracee Thread, const ProcessMemory &Memory,
                       host::CpuState &Cpu);

/// Returns a stopped thread's CPU state: \p R plus its vector registers.
host::CpuState readCpu(Tracee Thread, const Registers &R);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_HOSTTHREAD_H
