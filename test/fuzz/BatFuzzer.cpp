//===- BatFuzzer.cpp - Fuzzes the parser of BOLT's translation note -------===//

#include "zbrs/Elf/Bat.h"

#include <algorithm>

using namespace zbrs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  Expected<std::vector<BatPart>> Parts = parseBatNote({Data, Size});
  if (!Parts) {
    llvm::consumeError(Parts.takeError());
    return 0;
  }
  // Translation relies on these.
  for (const BatPart &Part : *Parts)
    if (Part.Parent >= Parts->size() ||
        !std::ranges::is_sorted(Part.Entries, {}, &BatEntry::Output))
      std::abort();
  return 0;
}
