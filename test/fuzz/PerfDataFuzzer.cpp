//===- PerfDataFuzzer.cpp - Fuzzes the reader of perf.data and the fold ---===//

#include "Harness.h"

using namespace zbrs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  // Text has a fuzzer of its own.
  if (!StringRef(reinterpret_cast<const char *>(Data), Size)
           .starts_with("PERF"))
    return -1;
  foldAndCheck(asFile({Data, Size}), Size);
  return 0;
}
