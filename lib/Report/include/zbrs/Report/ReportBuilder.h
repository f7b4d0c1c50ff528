//===- ReportBuilder.h - From a profile to its report ---------------------===//

#ifndef ZBRS_REPORT_REPORTBUILDER_H
#define ZBRS_REPORT_REPORTBUILDER_H

#include "zbrs/Report/BinaryReport.h"

namespace zbrs {

struct ReportDepth {
  /// How many functions and branches to list.
  size_t Top = 20;
  /// How many of the hottest functions to look inside.
  size_t Inside = 0;
  /// Others to look inside, by any of their names.
  std::vector<std::string> Functions;
  /// A web page needs heat maps, and the callers of every function.
  bool IsForPage = false;

  static ReportDepth forPage() {
    return {.Top = 200, .Inside = 30, .IsForPage = true};
  }
};

/// Adds to \p Report all that \p Profile shows, which for a translated one is
/// only the functions. With \p Optimised, llvm-bolt's output for its binary,
/// Report.Rewritten must be set, and gains the new layout.
Error addProfile(const FlowProfile &Profile, const ReportDepth &Depth,
                 BinaryReport &Report, const Binary *Optimised = nullptr);

} // namespace zbrs

#endif // ZBRS_REPORT_REPORTBUILDER_H
