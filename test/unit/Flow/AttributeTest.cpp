//===- AttributeTest.cpp - Attribution of arbitrary traces ----------------===//

#include "zbrs/Flow/Attribute.h"
#include "Testing.h"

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

} // namespace

TEST_CASE("every branch and every run has exactly one fate") {
  auto File = require(ElfFile::open("/proc/self/exe"));
  auto Program = require(Binary::load(*File));
  ObjectCounts Counts =
      randomCounts(std::filesystem::file_size("/proc/self/exe"));
  uint64_t Total = 0;
  for (const CountedTrace &Counted : Counts.Traces)
    Total += Counted.Count.Taken;

  GraphSet Graphs(*Program);
  AttributionStats Stats = require(attribute(Graphs, Counts)).Stats;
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
  GraphSet Graphs(*Program);
  Graphs.build({&Id, 1});
  const Cfg &Graph = Graphs[Id];

  REQUIRE(Graph.Blocks.size() == 5);
  CHECK(Graph.Blocks[0].Targets == llvm::SmallVector<uint32_t>{1, 3});
  std::string TailCalls;
  for (const Transfer &Branch : Graph.Transfers)
    TailCalls += Branch.IsTailCall ? 'T' : '-';
  CHECK(TailCalls == "--TT--");
}
