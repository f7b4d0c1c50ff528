//===- Report.h - From a recording to a report ----------------------------===//

#ifndef ZBRS_DRIVER_REPORT_H
#define ZBRS_DRIVER_REPORT_H

#include "zbrs/Support/Failure.h"

#include <vector>

namespace zbrs {

enum class ReportFormat { Text, Json, Stacks };

struct ReportOptions {
  std::string Input = "perf.data";
  bool Salvage = false;
  ReportFormat Format = ReportFormat::Text;
};

/// Writes the report to standard output.
Error report(const ReportOptions &Options, std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_DRIVER_REPORT_H
