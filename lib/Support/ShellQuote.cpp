//===- ShellQuote.cpp - Commands that are safe to paste -------------------===//

#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace zbrs {

std::string shellQuote(llvm::StringRef Word) {
  auto IsPlain = [](char C) {
    return llvm::isAlnum(C) || llvm::StringRef("%+,-./:=@_").contains(C);
  };
  if (!Word.empty() && llvm::all_of(Word, IsPlain))
    return Word.str();
  return "'" + llvm::join(llvm::split(Word, '\''), "'\\''") + "'";
}

std::string shellQuoteAll(std::span<const std::string> Words) {
  return llvm::join(llvm::map_range(Words, shellQuote), " ");
}

} // namespace zbrs
