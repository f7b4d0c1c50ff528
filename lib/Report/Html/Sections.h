//===- Sections.h - The larger parts of a page ----------------------------===//

#ifndef ZBRS_LIB_REPORT_HTML_SECTIONS_H
#define ZBRS_LIB_REPORT_HTML_SECTIONS_H

#include "Markup.h"

namespace zbrs {

void writeRewritingSection(const Rewriting &Rewritten, raw_ostream &OS);
void writeFootprintSection(const BinaryReport &Report, raw_ostream &OS);
void writeHeatSection(const BinaryReport &Report, raw_ostream &OS);
void writeFunctionSection(const BinaryReport &Report,
                          const FunctionLinks &Links, raw_ostream &OS);
void writeBranchSection(const BinaryReport &Report, const FunctionLinks &Links,
                        raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_LIB_REPORT_HTML_SECTIONS_H
