//===- OutputCheck.h - Holds the output against the input -----------------===//

#ifndef ZBRS_REWRITE_OUTPUTCHECK_H
#define ZBRS_REWRITE_OUTPUTCHECK_H

#include "zbrs/Rewrite/MovedFunctions.h"

namespace zbrs {

/// Fails if the loader or the unwinder would treat \p Output otherwise than
/// \p Input, but for the addresses of what has moved. Version 19 puts the
/// counters of an instrumented output beside its code, so \p HasCounters allows
/// writable code.
Error checkOutput(const ElfFile &Input, const ElfFile &Output,
                  const MovedFunctions &Moved, bool HasCounters);

} // namespace zbrs

#endif // ZBRS_REWRITE_OUTPUTCHECK_H
