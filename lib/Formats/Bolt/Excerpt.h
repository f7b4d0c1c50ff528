//===- Excerpt.h - Show a piece of a bad input ----------------------------===//

#ifndef ZBRS_LIB_FORMATS_BOLT_EXCERPT_H
#define ZBRS_LIB_FORMATS_BOLT_EXCERPT_H

#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

/// Makes the start of \p Text fit for a message, whatever bytes it has.
inline std::string excerpt(StringRef Text) {
  constexpr size_t MaxShown = 60;
  if (Text.empty())
    return "the end of the line";
  std::string Shown = "'";
  llvm::raw_string_ostream OS(Shown);
  llvm::printEscapedString(Text.take_front(MaxShown), OS);
  return Shown + (Text.size() > MaxShown ? "...'" : "'");
}

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_BOLT_EXCERPT_H
