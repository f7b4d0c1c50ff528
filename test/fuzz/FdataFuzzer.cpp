//===- FdataFuzzer.cpp - Fuzzes the reader of fdata -----------------------===//

#include "Harness.h"

#include "zbrs/Formats/Bolt/FdataSum.h"
#include "zbrs/Formats/Bolt/FdataWriter.h"

using namespace zbrs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  checkRoundTrip({Data, Size}, readFdata, writeFdata);

  LineReader Lines = llvm::cantFail(LineReader::open(asFile({Data, Size})));
  auto Reader = llvm::expectedToStdOptional(FdataReader::open(Lines));
  if (FdataSum Sum; Reader)
    if (auto File = llvm::expectedToStdOptional(Sum.read(*Reader))) {
      Sum.add(std::move(*File), /*Weight=*/Size);
      writeFdata(FdataProfile(std::move(Sum).take()), llvm::nulls());
    }
  return 0;
}
