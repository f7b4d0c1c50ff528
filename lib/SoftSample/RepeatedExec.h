//===- RepeatedExec.h - Gives a set-user-ID program its privilege ---------===//
//
// The kernel grants no privilege at an exec that an ordinary user traces, and a
// thread can enter exec just as a tick begins. None of the new program has run
// at the stop that follows, and its arguments lie ready on its stack. So it can
// call exec once more, after the tracer has let go.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_REPEATEDEXEC_H
#define ZBRS_LIB_SOFTSAMPLE_REPEATEDEXEC_H

#include "Tracee.h"

namespace zbrs {

/// \p Thread is stopped at the end of an exec. If being traced has cost it a
/// privilege, returns registers with which it makes the same call again.
std::optional<Registers> planRepeatedExec(Tracee Thread);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_REPEATEDEXEC_H
