//===- FdataFuzzer.cpp - Fuzzes the reader of fdata -----------------------===//

#include "Harness.h"

#include "zbrs/Formats/Bolt/FdataSum.h"

using namespace zbrs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  checkRoundTrip({Data, Size}, readFdata, writeFdata);

  LineReader Lines = llvm::cantFail(LineReader::open(asFile({Data, Size})));
  FdataSum Sum;
  if (auto File = llvm::expectedToStdOptional(Sum.read(Lines))) {
    Sum.add(std::move(*File), /*Weight=*/Size);
    writeFdata(FdataProfile(std::move(Sum).take()), llvm::nulls());
  }
  return 0;
}
