//===- GccWriter.h - GCC's AutoFDO format ---------------------------------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_GCCWRITER_H
#define ZBRS_LIB_FORMATS_SAMPLE_GCCWRITER_H

#include "FileSamples.h"

namespace zbrs {

/// Writes the one version of the format that the major release \p Gcc reads.
Error writeForGcc(const sp::SampleProfileMap &Functions, unsigned Gcc,
                  raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_GCCWRITER_H
