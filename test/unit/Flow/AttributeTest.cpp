//===- AttributeTest.cpp - Attribution of arbitrary traces ----------------===//

#include "zbrs/Flow/Attribute.h"
#include "Testing.h"
#include "zbrs/Binary/Cfg.h"
#include "zbrs/Formats/Bolt/FdataWriter.h"

#include <filesystem>
#include <map>
#include <random>

using namespace zbrs;

asm(R"(
  .pushsection .text
  .type jumpsOut, @function
jumpsOut:
  je 1f           # One block, with the jump after it.
  jmp 2f
1:
  jne main        # A conditional tail call.
  pop %rbx
  jmp *8(%rax)    # A tail call, by the epilogue.
2:
  jmp *8(%rax)    # Unexplained, so BOLT gives up...
  pop %rbx
  jmp *8(%rax)    # ...and does not see this one.
  .size jumpsOut, . - jumpsOut
  .popsection
)");

namespace {

/// Short hops all over a file, and every marker.
ObjectCounts randomCounts(uint64_t FileSize) {
  std::mt19937_64 Random(1);
  auto Near = [&](uint64_t Offset) {
    uint64_t Choice = Random() % 64;
    return FileOffset(Choice < 3 ? UINT64_MAX - Choice : Offset + Choice - 16);
  };
  std::map<Trace, TraceCount> Sorted;
  while (Sorted.size() < 20000) {
    uint64_t Offset = 16 + Random() % FileSize;
    Sorted[{Near(Offset), Near(Offset), Near(Offset)}] = {1 + Random() % 9, 1};
  }
  ObjectCounts Counts;
  for (auto [Key, Count] : Sorted)
    Counts.Traces.push_back({Key, Count});
  return Counts;
}

std::string fdataOf(const Profile &Source) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  writeFdata(Source, OS);
  return Text;
}

} // namespace

TEST_CASE("every branch and every run has exactly one fate") {
  auto File = require(ElfFile::open("/proc/self/exe"));
  auto Program = require(Binary::load(*File));
  ObjectCounts Counts =
      randomCounts(std::filesystem::file_size("/proc/self/exe"));
  uint64_t Total = 0;
  for (const CountedTrace &Counted : Counts.Traces)
    Total += Counted.Count.Taken;

  AttributionStats Stats = require(attribute(*Program, Counts)).Stats;
  CHECK(Stats.branches() == Total);
  CHECK(Stats.runs() == Total);
  uint64_t Dropped = 0;
  for (auto [Reason, Count] : Stats.dropped())
    Dropped += Count;
  CHECK(Dropped + Stats.count(BranchFate::Written) +
            Stats.count(BranchFate::Return) + Stats.count(RunFate::Explained) +
            Stats.count(RunFate::None) ==
        2 * Total);
  CHECK(Stats.count(RunFate::Explained) > 0);
  CHECK_FALSE(Stats.fitsCode());
}

TEST_CASE("blocks and tail calls follow BOLT's rules") {
  auto File = require(ElfFile::open("/proc/self/exe"));
  auto Program = require(Binary::load(*File));
  auto Functions = Program->functions();
  FunctionId Id = std::ranges::find(Functions, "jumpsOut", &Function::Stem) -
                  Functions.begin();
  REQUIRE(Id < Functions.size());
  Cfg Graph = buildCfgs(*Program, Decoder(Architecture::X86), {&Id, 1}).front();

  REQUIRE(Graph.Blocks.size() == 5);
  CHECK(Graph.Blocks[0].Targets == llvm::SmallVector<uint32_t>{1, 3});
  std::string TailCalls;
  for (const Transfer &Branch : Graph.Transfers)
    TailCalls += Branch.IsTailCall ? 'T' : '-';
  CHECK(TailCalls == "--TT--");
}

TEST_CASE("a profile is sorted, merged, escaped and within BOLT's range") {
  Profile Source(FdataRecords{.Names = {"b\\", "a a", "b\\"},
                              .Branches = {{{0, 0x1f}, {1, 0}, 2, 1},
                                           {{}, {1, 4}, UINT64_MAX, 0},
                                           {{2, 0x1f}, {1, 0}, 3, 1},
                                           {{1, 2}, {}, 1, 0}}});
  CHECK(fdataOf(Source) == "1 a\\ a 2 0 [unknown] 0 0 1\n"
                           "1 b\\\\ 1f 1 a\\ a 0 2 5\n"
                           "0 [unknown] 0 1 a\\ a 4 0 9223372036854775807\n");
}
