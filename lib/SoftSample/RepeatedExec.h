//===- RepeatedExec.h - Gives a set-user-ID program its privilege ---------===//
//
// The kernel ignores set-id bits and file capabilities in an exec that an
// ordinary user traces, and a thread can enter exec just as the sampler
// attaches. At the exec stop the new program has not yet run, and its arguments
// are on its stack, so it can repeat the exec once the tracer has detached.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_REPEATEDEXEC_H
#define ZBRS_LIB_SOFTSAMPLE_REPEATEDEXEC_H

#include "Tracee.h"

namespace zbrs {

/// \p Thread must be stopped at the end of an exec. If tracing may have cost it
/// a privilege, returns registers that make it repeat the execve call.
std::optional<Registers> planRepeatedExec(Tracee Thread);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_REPEATEDEXEC_H
