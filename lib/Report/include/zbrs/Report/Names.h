//===- Names.h - Names as the programmer wrote them -----------------------===//

#ifndef ZBRS_REPORT_NAMES_H
#define ZBRS_REPORT_NAMES_H

#include "zbrs/Support/LLVM.h"

#include <string>

namespace zbrs {

struct FunctionName {
  FunctionName() = default;
  /// \p Symbol is as a profile or the linker spells it.
  explicit FunctionName(StringRef Symbol);

  std::string Symbol;
  /// Demangled, and without what only serves to make it unique. A local
  /// function that is not the first of its name ends in "[local #2]" or so.
  std::string Whole;
  /// The same on one line: with no parameters or template arguments.
  std::string Short;
};

} // namespace zbrs

#endif // ZBRS_REPORT_NAMES_H
