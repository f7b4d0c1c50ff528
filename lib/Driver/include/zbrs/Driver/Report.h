//===- Report.h - From a recording to a report ----------------------------===//

#ifndef ZBRS_DRIVER_REPORT_H
#define ZBRS_DRIVER_REPORT_H

#include "zbrs/Driver/Convert.h"

namespace zbrs {

enum class ReportFormat { Text, Json, Stacks };

struct ReportOptions {
  std::string Input = "perf.data";
  /// If there is one, Input is compared with it.
  std::optional<std::string> SecondInput;
  /// Without one, a recording gets an overview.
  std::string Binary;
  MatchOptions Match;
  bool AllowStripped = false;
  /// Each has a .build-id directory; by default, /usr/lib/debug.
  std::vector<std::string> DebugDirectories;
  bool Salvage = false;
  /// How many functions and branches to list.
  size_t Top = 20;
  ReportFormat Format = ReportFormat::Text;
  /// Where to write the report of a Binary as a web page, instead of printing.
  std::string HtmlPath;
};

/// Writes the report to standard output, or to HtmlPath.
Error report(const ReportOptions &Options, std::vector<Diagnostic> &Warnings);

/// The part of a report's verdict that says whether there is enough data.
struct AmountVerdict {
  bool IsTooLittle;
  /// The amount and the reason for it, as the report words them.
  std::string Text;
};

/// Judges the sum of \p Recordings, which have branches. Returns nothing if
/// their samples have no times. An error from \p OnProgress ends the work.
Expected<std::optional<AmountVerdict>>
judgeRecordings(StringRef Binary, std::span<const std::string> Recordings,
                std::function<Error(uint64_t)> OnProgress);

} // namespace zbrs

#endif // ZBRS_DRIVER_REPORT_H
