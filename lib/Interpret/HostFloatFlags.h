//===- HostFloatFlags.h - Tells whether MXCSR has changed -----------------===//
//
// The host computes the floating-point operations of a run, and so raises at
// least the exceptions that they would. While it has raised none that is new to
// the thread, the thread's MXCSR is as it was.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_INTERPRET_HOSTFLOATFLAGS_H
#define ZBRS_LIB_INTERPRET_HOSTFLOATFLAGS_H

#include "zbrs/Interpret/CpuState.h"

#include <xmmintrin.h>

namespace zbrs::x86 {

inline void clearHostFloatFlags() { _MM_SET_EXCEPTION_STATE(0); }

inline void checkHostFloatFlags(CpuState &Cpu) {
  if (Cpu.Mxcsr && _MM_GET_EXCEPTION_STATE() & ~*Cpu.Mxcsr)
    Cpu.Mxcsr.reset();
}

} // namespace zbrs::x86

#endif // ZBRS_LIB_INTERPRET_HOSTFLOATFLAGS_H
