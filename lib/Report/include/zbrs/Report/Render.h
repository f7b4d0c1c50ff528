//===- Render.h - Reports for people and for programs ---------------------===//
//
// Names come from the recording and may hold any bytes. Each renderer keeps
// them from being taken for anything but text.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REPORT_RENDER_H
#define ZBRS_REPORT_RENDER_H

#include "zbrs/Report/BinaryReport.h"
#include "zbrs/Report/Comparison.h"
#include "zbrs/Report/Overview.h"

namespace zbrs {

void renderText(const Overview &Report, raw_ostream &OS);
void renderText(const BinaryReport &Report, raw_ostream &OS);
void renderText(const ProfileDiff &Diff, raw_ostream &OS);

void renderJson(const Overview &Report, raw_ostream &OS);
void renderJson(const BinaryReport &Report, raw_ostream &OS);
void renderJson(const ProfileDiff &Diff, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_REPORT_RENDER_H
