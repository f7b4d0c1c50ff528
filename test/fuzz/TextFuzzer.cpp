//===- TextFuzzer.cpp - Fuzzes the readers of text ------------------------===//

#include "Harness.h"

#include "zbrs/Formats/Bolt/FdataReader.h"
#include "zbrs/Formats/Bolt/FdataWriter.h"
#include "zbrs/Formats/Bolt/Preaggregated.h"
#include "zbrs/Formats/Bolt/YamlReader.h"
#include "zbrs/Formats/Bolt/YamlWriter.h"

using namespace zbrs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  std::string Path = asFile({Data, Size});
  foldAndCheck(Path, Size);

  LineReader Lines = llvm::cantFail(LineReader::open(Path));
  Preaggregated Sum;
  llvm::consumeError(readPreaggregated(Lines, BuildId(), Sum));
  writePreaggregated(Sum, llvm::nulls());

  Lines = llvm::cantFail(LineReader::open(Path));
  if (std::optional<FdataProfile> Read =
          llvm::expectedToOptional(readFdata(Lines)))
    writeFdata(*Read, llvm::nulls());

  Lines = llvm::cantFail(LineReader::open(Path));
  if (auto Read = llvm::expectedToOptional(readYaml(Lines)))
    writeYaml(*Read, llvm::nulls());
  return 0;
}
