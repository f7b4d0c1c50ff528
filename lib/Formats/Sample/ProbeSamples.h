//===- ProbeSamples.h - Counts by pseudo-probe ----------------------------===//
//
// A probe marks a block or a call as it was before optimisation, so the counts
// of its copies add up. Probes name their functions themselves, and need no
// DWARF.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_PROBESAMPLES_H
#define ZBRS_LIB_FORMATS_SAMPLE_PROBESAMPLES_H

#include "CodeCounts.h"
#include "DebugFile.h"
#include "FileSamples.h"

#include "llvm/Support/StringSaver.h"

namespace zbrs {

Expected<FileSamples> countProbes(const DebugFile &Debug,
                                  const CodeCounts &Counts,
                                  llvm::UniqueStringSaver &Names);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_PROBESAMPLES_H
