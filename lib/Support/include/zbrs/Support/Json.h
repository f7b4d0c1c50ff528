//===- Json.h - Users' text in JSON ---------------------------------------===//

#ifndef ZBRS_SUPPORT_JSON_H
#define ZBRS_SUPPORT_JSON_H

#include "zbrs/Support/LLVM.h"

#include "llvm/Support/JSON.h"

namespace zbrs {

/// A path or symbol may hold any bytes, but JSON only UTF-8.
inline std::string asUnicode(StringRef Text) {
  return llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text);
}

} // namespace zbrs

#endif // ZBRS_SUPPORT_JSON_H
