//===- Report.h - From a recording to a report ----------------------------===//

#ifndef ZBRS_TOOLS_REPORT_REPORT_H
#define ZBRS_TOOLS_REPORT_REPORT_H

#include "zbrs/Input/LoadProfile.h"
#include "zbrs/Report/ReportBuilder.h"

namespace zbrs {

enum class ReportFormat { Text, Json, Stacks };

struct ReportOptions {
  /// Only a report on a Binary takes several.
  std::vector<std::string> Inputs{"perf.data"};
  /// If there is one, Inputs is compared with it.
  std::optional<std::string> SecondInput;
  /// Without one, a recording gets an overview.
  std::string Binary;
  MatchOptions Match;
  std::vector<std::string> OldBinaries;
  bool AllowStripped = false;
  /// Each has a .build-id directory; by default, /usr/lib/debug.
  std::vector<std::string> DebugDirectories;
  bool Salvage = false;
  std::optional<WallTime> Since;
  ReportDepth Depth;
  bool WithSourceText = false;
  ReportFormat Format = ReportFormat::Text;
  /// Where to write the report of a Binary as a web page, instead of printing.
  std::string HtmlPath;
};

/// Writes the report to standard output, or to HtmlPath.
Error report(const ReportOptions &Options, std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_TOOLS_REPORT_REPORT_H
