//===- LineSamples.h - Counts by line and discriminator -------------------===//
//
// A line counts as often as the busiest of its instructions. A function's total
// is the number of its bytes that ran. Both are what llvm-profgen writes, and
// what the compiler's thresholds were tuned to.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_LINESAMPLES_H
#define ZBRS_LIB_FORMATS_SAMPLE_LINESAMPLES_H

#include "CodeCounts.h"
#include "DebugFile.h"
#include "FileSamples.h"

#include "llvm/Support/StringSaver.h"

namespace zbrs {

Expected<FileSamples> countLines(const DebugFile &Debug,
                                 const CodeCounts &Counts,
                                 llvm::UniqueStringSaver &Names);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_LINESAMPLES_H
