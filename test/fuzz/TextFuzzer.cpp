//===- TextFuzzer.cpp - Fuzzes the readers of samples in text -------------===//

#include "Harness.h"

#include "zbrs/Formats/Bolt/Preaggregated.h"

using namespace zbrs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  std::string Path = asFile({Data, Size});
  foldAndCheck(Path, Size);

  LineReader Lines = llvm::cantFail(LineReader::open(Path));
  Preaggregated Sum;
  llvm::consumeError(readPreaggregated(Lines, BuildId(), Sum));
  writePreaggregated(Sum, llvm::nulls());
  return 0;
}
