//===- GccWriter.h - GCC's AutoFDO format ---------------------------------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_GCCWRITER_H
#define ZBRS_LIB_FORMATS_SAMPLE_GCCWRITER_H

#include "FileSamples.h"

namespace zbrs {

/// Writes version 2, which GCC 12 to 15 read.
void writeForGcc(const sp::SampleProfileMap &Functions, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_GCCWRITER_H
