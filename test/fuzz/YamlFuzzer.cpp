//===- YamlFuzzer.cpp - Fuzzes the reader of YAML -------------------------===//

#include "Harness.h"

#include "zbrs/Formats/Bolt/YamlProfile.h"
#include "zbrs/Formats/Bolt/YamlSum.h"

using namespace zbrs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  checkRoundTrip({Data, Size}, readYaml, writeYaml);

  LineReader Lines = llvm::cantFail(LineReader::open(asFile({Data, Size})));
  if (auto Term = llvm::expectedToStdOptional(readYaml(Lines))) {
    YamlSum Sum;
    for (YamlProfile Copy : {*Term, *Term})
      llvm::consumeError(Sum.add(Copy, /*Weight=*/Size, "input"));
    writeYaml(std::move(Sum).take(), llvm::nulls());
  }
  return 0;
}
