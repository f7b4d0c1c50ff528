//===- CountsFileTest.cpp - Stored counts ---------------------------------===//

#include "Testing.h"

#include "zbrs/Counts/CountsFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <map>
#include <random>

using namespace zbrs;

namespace {

/// Few keys, so that sets overlap; and extremes, so that sums saturate.
CountSet randomSet(std::mt19937_64 &Random) {
  auto Pick = [&] { return Random() % 8 ? Random() % 4 : -(Random() % 5); };
  CountSet Unsorted{.Totals = {.Samples = Pick(), .Repeated = Pick()},
                    .Events = {std::to_string(Pick())},
                    .HasLoadEvent = Pick() == 0};
  for (int Objects = 0; Objects < 4; ++Objects) {
    ObjectCounts &Object = Unsorted.Objects.emplace_back();
    Object.Id = BuildId(asBytes(std::string(Random() % 3 * 10, 'x')));
    Object.Path = Random() % 2 ? "/a" : "/b\n\xff";
    Object.IsIdAssumed = Pick() == 0;
    std::map<Trace, TraceCount> Traces;
    std::map<Site, uint64_t> Loads;
    for (int I = 0; I < 20; ++I) {
      Traces[{FileOffset(Pick()), FileOffset(Pick()), FileOffset(Pick())}] = {
          Pick(), Pick()};
      Loads[{FileOffset(Pick()), int32_t(Pick())}] = Pick();
    }
    for (auto [Key, Count] : Traces)
      Object.Traces.push_back({Key, Count});
    for (auto [Key, Count] : Loads)
      Object.Loads.push_back({Key, Count});
  }
  CountSet Counts;
  Counts.add(std::move(Unsorted));
  Counts.Recordings = {identifyRecording(Counts, Random())};
  if (Random() % 2)
    Counts.Origins[*Counts.Recordings.begin()] = {
        std::to_string(Pick()), llvm::sys::toUtcTime(0),
        llvm::sys::toUtcTime(INT32_MAX)};
  return Counts;
}

std::string store(const CountSet &Counts) {
  llvm::SmallString<64> Path;
  REQUIRE_FALSE(llvm::sys::fs::createTemporaryFile("zbrs", "zbrs", Path));
  llvm::FileRemover Remover(Path);
  require(writeCountsFile(Counts, Path));
  return (*llvm::MemoryBuffer::getFile(Path))->getBuffer().str();
}

bool opens(const std::string &File) {
  return !llvm::errorToBool(readCountsFile(asBytes(File)).takeError());
}

std::string bytesOf(uint64_t Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof(Value)};
}

} // namespace

TEST_CASE("a sum is the same file in any order and grouping") {
  std::mt19937_64 Random(GENERATE(range(0, 20)));
  std::vector<CountSet> Parts;
  CountSet InOrder;
  while (Parts.size() < 7)
    InOrder.add(Parts.emplace_back(randomSet(Random)));

  while (Parts.size() > 1) {
    std::ranges::shuffle(Parts, Random);
    CountSet Stored = require(readCountsFile(asBytes(store(Parts.back()))));
    REQUIRE((Stored == Parts.back()));
    Parts.pop_back();
    Parts.back().add(std::move(Stored));
  }
  CHECK((store(Parts.front()) == store(InOrder)));
}

TEST_CASE("any changed or missing byte is noticed") {
  std::mt19937_64 Random(1);
  std::string File = store(randomSet(Random));
  REQUIRE(opens(File));
  for (size_t At = 0; At < File.size(); ++At) {
    std::string Changed = File;
    Changed[At] ^= char(1 << Random() % 8);
    REQUIRE_FALSE(opens(Changed));
    REQUIRE_FALSE(opens(File.substr(0, At)));
  }
}

TEST_CASE("a malformed body behind a right checksum is survived") {
  namespace zstd = llvm::compression::zstd;
  std::mt19937_64 Random(2);
  std::string File = store(randomSet(Random));
  constexpr size_t SizeOffset = 32, BodyOffset = 40;
  llvm::SmallVector<uint8_t> Body;
  require(zstd::decompress(
      llvm::arrayRefFromStringRef(
          StringRef(File).drop_front(BodyOffset).drop_back(8)),
      Body, ByteCursor(asBytes(File).subspan(SizeOffset)).read<uint64_t>()));

  std::set<bool> Outcomes;
  for (int Round = 0; Round < 2000; ++Round) {
    llvm::SmallVector<uint8_t> Changed = Body, Packed;
    std::fill_n(Changed.begin() + Random() % (Body.size() - 12),
                1 + Random() % 12, uint8_t(Random()));
    zstd::compress(Changed, Packed);
    std::string Forged =
        File.substr(0, BodyOffset) + llvm::toStringRef(Packed).str();
    Outcomes.insert(opens(Forged + bytesOf(llvm::xxh3_64bits(Forged))));
  }
  CHECK(Outcomes.size() == 2);
}
