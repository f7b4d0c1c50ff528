//===- FdataWriter.h - BOLT's text profile format -------------------------===//

#ifndef ZBRS_FORMATS_BOLT_FDATAWRITER_H
#define ZBRS_FORMATS_BOLT_FDATAWRITER_H

#include "zbrs/Formats/Bolt/FdataProfile.h"

namespace zbrs {

/// Writes a line for each record, in the profile's order.
void writeFdata(const FdataProfile &Source, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_FDATAWRITER_H
