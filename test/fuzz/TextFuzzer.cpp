//===- TextFuzzer.cpp - Fuzzes the readers of text ------------------------===//

#include "Harness.h"

#include "zbrs/Preaggregated/Preaggregated.h"
#include "zbrs/Profile/Fdata.h"
#include "zbrs/Profile/FdataReader.h"
#include "zbrs/Profile/Yaml.h"
#include "zbrs/Profile/YamlReader.h"

using namespace zbrs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  std::string Path = asFile({Data, Size});
  foldAndCheck(Path, Size);

  LineReader Lines = llvm::cantFail(LineReader::open(Path));
  Preaggregated Sum;
  llvm::consumeError(readPreaggregated(Lines, BuildId(), Sum));
  writePreaggregated(Sum, llvm::nulls());

  Lines = llvm::cantFail(LineReader::open(Path));
  if (std::optional<Profile> Read = llvm::expectedToOptional(readFdata(Lines)))
    writeFdata(*Read, llvm::nulls());

  Lines = llvm::cantFail(LineReader::open(Path));
  if (auto Read = llvm::expectedToOptional(readYaml(Lines)))
    writeYaml(*Read, llvm::nulls());
  return 0;
}
