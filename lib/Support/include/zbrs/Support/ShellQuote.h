//===- ShellQuote.h - Commands that are safe to paste ---------------------===//

#ifndef ZBRS_SUPPORT_SHELLQUOTE_H
#define ZBRS_SUPPORT_SHELLQUOTE_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace zbrs {

/// Returns \p Word in a form that a POSIX shell reads as that one word.
std::string shellQuote(llvm::StringRef Word);

} // namespace zbrs

#endif // ZBRS_SUPPORT_SHELLQUOTE_H
