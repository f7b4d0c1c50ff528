//===- CounterHooks.h - Makes a copy with counters write them -------------===//
//
// llvm-bolt relies on the loader to start and finish its instrumentation, so a
// process that calls _exit(), as a forked worker should, writes no profile. For
// a static program llvm-bolt offers only a child process that dumps the counts
// periodically. That child hangs a wait() for all children, and version 22 does
// not even start it.
//
// So _exit() is patched to write the profile too. A static program is
// instrumented for periodic dumps, and then patched to write only in _exit(),
// which exit() calls.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_COUNTERHOOKS_H
#define ZBRS_LIB_REWRITE_REPAIR_COUNTERHOOKS_H

#include "ElfImage.h"
#include "zbrs/Binary/Binary.h"

namespace zbrs {

/// A magic value for --instrumentation-sleep-time, by which hookCounters()
/// finds the runtime's settings in the output.
constexpr uint32_t StaticSleepTime = 0x7a627273;

/// Makes \p Instrumented write its profile in _exit() and on SIGINT and
/// SIGTERM. \p Prefix is the name of the profile that llvm-bolt was given.
Error hookCounters(const Binary &Input, ElfImage &Instrumented,
                   StringRef Prefix);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_COUNTERHOOKS_H
