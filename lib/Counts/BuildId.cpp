//===- BuildId.cpp - The identity of a linked file ------------------------===//

#include "zbrs/Counts/BuildId.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace zbrs {

BuildId::BuildId(Bytes Id) : Size(std::min(Id.size(), MaxSize)) {
  std::copy_n(Id.begin(), Size, Padded.begin());
}

std::string BuildId::toHex() const {
  return llvm::toHex(asText(bytes()), /*LowerCase=*/true);
}

} // namespace zbrs
