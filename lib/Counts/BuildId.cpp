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

bool BuildId::isTwinOf(const BuildId &Other) const {
  size_t Kept = inheritedSize(Size);
  return Kept && Padded[Size - 1] == (Other.Padded[Size - 1] ^ 1) &&
         std::equal(&Padded[Size - Kept], &Padded[Size - 1],
                    &Other.Padded[Size - Kept]);
}

} // namespace zbrs
