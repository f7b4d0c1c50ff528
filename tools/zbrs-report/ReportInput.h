//===- ReportInput.h - Any input, as a profile to report on ---------------===//

#ifndef ZBRS_TOOLS_ZBRS_REPORT_REPORTINPUT_H
#define ZBRS_TOOLS_ZBRS_REPORT_REPORTINPUT_H

#include "Report.h"

#include "zbrs/Report/BinaryReport.h"

namespace zbrs {

struct ReportInput {
  FlowProfile Profile;
  Verdict Quality;
  bool HasMispredicts = false;
  uint64_t Unfitting = 0; ///< See PlacedProfile.
  /// Profile before it was translated, if it is of a recording and was.
  std::optional<FlowProfile> AsRun;
};

Expected<ReportInput> readReportInput(const InputFile &File, GraphSet &Graphs,
                                      const ReportOptions &Options,
                                      std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_REPORT_REPORTINPUT_H
