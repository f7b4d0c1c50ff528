//===- HostThread.h - The registers of a thread on this host --------------===//
//
// Another architecture needs its own of this, of Tracee and of the interpreter.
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
  /// It is to go on elsewhere, or a stack from here would get the kernel's
  /// weight.
  Unsuitable,
  ForeignCode, ///< Such as that of a 32-bit program.
};

/// Fills in \p Cpu if the stopped thread is in UserCode.
ThreadPlace readThread(Tracee Thread, const ProcessMemory &Memory,
                       host::CpuState &Cpu);

/// Completes the registers \p R of a stopped thread.
host::CpuState readCpu(Tracee Thread, const Registers &R);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_HOSTTHREAD_H
