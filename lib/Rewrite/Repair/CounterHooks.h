//===- CounterHooks.h - Makes a copy with counters write them -------------===//
//
// llvm-bolt leaves it to the loader to start and end its instrumentation, so a
// process that calls _exit(), as a forked worker should, writes nothing. For a
// static program it offers only a second process that polls, which a wait() for
// all children never sees end; and version 22 does not start even that.
//
// So _exit() is made to write the profile too. A static program is instrumented
// for polling, and then changed to write in _exit() alone, which exit() calls.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_COUNTERHOOKS_H
#define ZBRS_LIB_REWRITE_REPAIR_COUNTERHOOKS_H

#include "ElfImage.h"
#include "zbrs/Binary/Binary.h"

namespace zbrs {

/// The sleep time to ask llvm-bolt for, by which its settings are found.
constexpr uint32_t StaticSleepTime = 0x7a627273;

bool isStaticProgram(const ElfFile &File);

/// \p Prefix is the name of the profile that llvm-bolt was given.
Error hookCounters(const Binary &Input, ElfImage &Instrumented,
                   StringRef Prefix);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_COUNTERHOOKS_H
