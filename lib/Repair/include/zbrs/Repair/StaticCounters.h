//===- StaticCounters.h - Makes a static program write its counts ---------===//
//
// llvm-bolt leaves it to the loader to start and end its instrumentation. For a
// static program it offers only a second process that polls, which a wait() for
// all children never sees end; and version 22 does not start even that. So it
// is asked for that mode, and its output is changed to write at exit like any
// other.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REPAIR_STATICCOUNTERS_H
#define ZBRS_REPAIR_STATICCOUNTERS_H

#include "zbrs/Repair/ElfImage.h"

namespace zbrs {

/// The sleep time to ask llvm-bolt for, by which its settings are found.
constexpr uint32_t StaticSleepTime = 0x7a627273;

bool isStaticProgram(const ElfFile &File);

/// \p Prefix is the name of the profile that llvm-bolt was given.
Error writeCountsAtExit(ElfImage &Instrumented, StringRef Prefix);

} // namespace zbrs

#endif // ZBRS_REPAIR_STATICCOUNTERS_H
