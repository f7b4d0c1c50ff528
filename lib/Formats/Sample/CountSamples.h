//===- CountSamples.h - Counts by line, or by pseudo-probe ----------------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_COUNTSAMPLES_H
#define ZBRS_LIB_FORMATS_SAMPLE_COUNTSAMPLES_H

#include "CodeCounts.h"
#include "DebugFile.h"
#include "FileSamples.h"

#include "llvm/Support/StringSaver.h"

namespace zbrs {

/// A line counts as often as the busiest of its instructions. A function's
/// total is the number of its bytes that ran. Both are what llvm-profgen
/// writes, and what the compiler's thresholds were tuned to.
Expected<FileSamples> countLines(const DebugFile &Debug,
                                 const CodeCounts &Counts,
                                 llvm::UniqueStringSaver &Names);

/// A probe marks a block or a call as it was before optimisation, so the counts
/// of its copies add up. Probes name their functions themselves, and need no
/// DWARF.
Expected<FileSamples> countProbes(const DebugFile &Debug,
                                  const CodeCounts &Counts,
                                  llvm::UniqueStringSaver &Names);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_COUNTSAMPLES_H
