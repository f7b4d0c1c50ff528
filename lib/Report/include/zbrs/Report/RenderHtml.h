//===- RenderHtml.h - A binary's report as a web page ---------------------===//

#ifndef ZBRS_REPORT_RENDERHTML_H
#define ZBRS_REPORT_RENDERHTML_H

#include "zbrs/Report/BinaryReport.h"
#include "zbrs/Support/LLVM.h"

namespace zbrs {

/// Writes one page that needs no other file. Names appear only as escaped text,
/// and never in its script.
void renderHtml(const BinaryReport &Report, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_REPORT_RENDERHTML_H
