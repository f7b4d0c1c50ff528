//===- CountsFuzzer.cpp - Fuzzes the reader of counts files ---------------===//

#include "Harness.h"

#include "zbrs/Counts/CountsFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/xxhash.h"

using namespace zbrs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  auto Append = [](std::string &File, auto Value) {
    File.append(reinterpret_cast<const char *>(&Value), sizeof(Value));
  };
  // No mutation would get past the checksum.
  auto Read = [&](std::string File) {
    Append(File, llvm::xxh3_64bits(File));
    if (auto Counts =
            llvm::expectedToStdOptional(readCountsFile(asBytes(File)))) {
      Counts->add(*Counts);
      identifyRecording(*Counts, /*SampleHash=*/0);
    }
  };
  // The input is first all that follows the magic, and then the body.
  Read((CountsMagic + asText({Data, Size})).str());
  llvm::SmallVector<uint8_t, 0> Packed;
  llvm::compression::zstd::compress(
      {Data, Size}, Packed, llvm::compression::zstd::BestSpeedCompression);
  std::string File = CountsMagic.str();
  Append(File, std::array<uint32_t, 2>{/*version*/ 1, /*recordings*/ 1});
  Append(File, RecordingId());
  Append(File, uint64_t(Size));
  Read(File + llvm::toStringRef(Packed).str());
  return 0;
}
