//===- ShellQuote.h - Commands that are safe to paste ---------------------===//

#ifndef ZBRS_SUPPORT_SHELLQUOTE_H
#define ZBRS_SUPPORT_SHELLQUOTE_H

#include "llvm/ADT/StringRef.h"

#include <span>
#include <string>

namespace zbrs {

/// Returns \p Word in a form that a POSIX shell reads as that one word.
std::string shellQuote(llvm::StringRef Word);

/// Quotes each of \p Words, and joins them with spaces.
std::string shellQuoteAll(std::span<const std::string> Words);

} // namespace zbrs

#endif // ZBRS_SUPPORT_SHELLQUOTE_H
