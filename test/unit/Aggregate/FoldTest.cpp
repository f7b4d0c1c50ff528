//===- FoldTest.cpp - The fold against a plain oracle ---------------------===//
//
// The oracle sees every event in time order, and keeps a table of pages for
// each process. The fold sees them as perf writes them: ring after ring.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Aggregate/Fold.h"

#include "Testing.h"

#include "zbrs/PerfData/Writer.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <deque>
#include <random>
#include <sys/mman.h>

using namespace zbrs;
using perf::BranchEntry;

namespace {

constexpr uint64_t PageSize = 0x1000;
constexpr uint64_t Pages = 24;
constexpr uint32_t Pids = 6;

using Counts = std::map<std::string, std::map<Trace, TraceCount>>;

class Oracle {
public:
  void map(uint32_t Pid, const MapEvent &Map) {
    for (uint64_t At = 0; At < Map.Size; At += PageSize)
      Spaces[Pid][raw(Map.Start) + At] = {Map.File.Name, raw(Map.Offset) + At};
  }
  void fork(uint32_t Parent, uint32_t Child) { Spaces[Child] = Spaces[Parent]; }
  void exec(uint32_t Pid) { Spaces[Pid].clear(); }

  void sample(uint32_t Pid, std::vector<BranchEntry> Stack) {
    Entries += Stack.size();
    std::erase_if(Stack, [](const BranchEntry &Entry) {
      return isKernel(Entry.From) || Entry.isWrongPath();
    });
    for (size_t I = 0; I < Stack.size(); ++I) {
      if (!raw(Stack[I].From))
        continue;
      Place From = locate(Pid, Stack[I].From);
      Place To = locate(Pid, Stack[I].To);
      FileOffset End = I && raw(Stack[I - 1].From)
                           ? locate(Pid, Stack[I - 1].From).in(To.File)
                           : FileOffset::Unknown;
      TraceCount Once{1, Stack[I].Flags & BranchEntry::MispredictedBit};
      Expected[To.File][{From.in(To.File), To.in(To.File), End}] += Once;
      if (From.File != To.File)
        Expected[From.File][{From.in(From.File), FileOffset::Outside,
                             FileOffset::Unknown}] += Once;
    }
    Expected.erase("");
  }

  Counts Expected;
  uint64_t Entries = 0;

private:
  struct Place {
    std::string File;
    uint64_t Offset = 0;

    FileOffset in(const std::string &Other) const {
      return File == Other ? FileOffset(Offset) : FileOffset::Outside;
    }
  };

  Place locate(uint32_t Pid, RuntimeAddress Address) {
    uint64_t Within = raw(Address) % PageSize;
    Place Page = Spaces[Pid][raw(Address) - Within];
    return {Page.File, Page.Offset + Within};
  }

  std::map<uint32_t, std::map<uint64_t, Place>> Spaces;
};

/// Invents a history, tells it to the oracle, and writes it as a recording.
class Machine {
public:
  Machine(unsigned Seed, int Descriptor)
      : Random(Seed), Out(FileDescriptor(Descriptor), "test", {event()}) {}

  void run(bool HasRounds) {
    for (unsigned Round = 0; Round < 30; ++Round) {
      for (auto &Ring : Rings) {
        for (unsigned I = below(40); I > 0; --I)
          happen();
        for (; !Ring.empty(); Ring.pop_front())
          Ring.front()();
      }
      if (HasRounds)
        require(Out.finishRound());
    }
    for (auto &Ring : Rings)
      for (auto &Write : Ring)
        Write();
    require(Out.finish());
  }

  Oracle Truth;

private:
  static perf::EventDescription event() {
    perf_event_attr Attr{};
    Attr.sample_type = perf::Writer::StackSampleType;
    Attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
    Attr.sample_id_all = 1;
    return {"branches", Attr};
  }

  uint64_t below(uint64_t Limit) { return Random() % Limit; }
  uint64_t page() { return (1 + below(Pages)) * PageSize; }

  std::vector<BranchEntry> stack() {
    std::vector<BranchEntry> Stack(below(9));
    for (size_t I = 0; I < Stack.size(); ++I) {
      // The newest entry alone has an odd source, so it is never a repeat.
      BranchEntry &Entry = Stack[I];
      Entry = {RuntimeAddress(page() + 2 * below(2) + (I == 0)),
               RuntimeAddress(page() + below(2)), below(3)};
      if (uint64_t Quirk = below(20); Quirk == 0)
        Entry.From = RuntimeAddress(0xffffffff81000000 + I);
      else if (Quirk == 1)
        Entry.Flags = 1 << 24;
      else if (Quirk == 2)
        Entry = {};
    }
    return Stack;
  }

  void happen() {
    uint32_t Pid = 1 + below(Pids);
    perf::Stamp At{{Pid, Pid}, ++Time};
    auto &Ring = Rings[below(Rings.size())];
    uint64_t Choice = below(100);
    if (Choice < 12) {
      MapEvent Map{RuntimeAddress(page()),
                   (1 + below(8)) * PageSize,
                   FileOffset(page()),
                   {formatv("/lib{0}", below(4))}};
      Truth.map(Pid, Map);
      Ring.emplace_back(
          [=, this] { Out.addMapping(At, Map, PROT_EXEC, MAP_PRIVATE); });
    } else if (Choice < 15) {
      uint32_t Parent = Pid % Pids + 1;
      Truth.fork(Parent, Pid);
      Ring.emplace_back([=, this] { Out.addFork(At, {Parent, Parent}); });
    } else if (Choice < 16) {
      Truth.exec(Pid);
      Ring.emplace_back([=, this] { Out.addComm(At, "new", /*IsExec=*/true); });
    } else if (Choice < 18) {
      Ring.emplace_back([=, this] { Out.addExit(At, {Pid, Pid}); });
    } else {
      std::vector<BranchEntry> Stack = stack();
      Truth.sample(Pid, Stack);
      Ring.emplace_back([=, this] { Out.addSample(At, {}, Stack); });
    }
  }

  std::mt19937_64 Random;
  perf::Writer Out;
  std::array<std::deque<std::function<void()>>, 4> Rings;
  uint64_t Time = 0;
};

FoldedRecording foldWith(int Threads, StringRef Path, FoldOptions Options) {
  tbb::global_control Limit(tbb::global_control::max_allowed_parallelism,
                            Threads);
  return require(tbb::task_arena(Threads).execute(
      [&] { return foldRecording(Path, Options); }));
}

} // namespace

TEST_CASE("the fold equals the oracle for any threads, batches and rounds") {
  unsigned Seed = GENERATE(range(0, 8));
  bool HasRounds = GENERATE(true, false);
  CAPTURE(Seed, HasRounds);

  int Descriptor;
  llvm::SmallString<128> Path;
  REQUIRE(!llvm::sys::fs::createTemporaryFile("fold", "", Descriptor, Path));
  llvm::FileRemover Remover(Path);
  Machine Source(Seed, Descriptor);
  Source.run(HasRounds);
  REQUIRE(Source.Truth.Expected.size() == 4);

  FoldOptions Tiny{.Read = {.BatchSize = 3000, .ChunkSize = 500},
                   .BacklogBudget = 10'000};
  Counts First;
  for (int Threads : {1, 2, 7})
    for (const FoldOptions &Options : {FoldOptions(), Tiny}) {
      FoldedRecording Folded = foldWith(Threads, Path, Options);
      Counts Actual;
      for (const ObjectCounts &Object : Folded.Objects) {
        CHECK(std::ranges::is_sorted(Object.Traces, {}, &CountedTrace::Key));
        for (const auto &[Key, Count] : Object.Traces)
          Actual[Object.Path][Key] = Count;
      }
      // The oracle deals no halves, but every fold must deal the same ones.
      if (First.empty())
        First = Actual;
      CHECK((Actual == First));
      for (auto &Traces : llvm::make_second_range(Actual))
        for (auto &Count : llvm::make_second_range(Traces))
          Count.InHalf = 0;
      CHECK((Actual == Source.Truth.Expected));
      CHECK(Folded.Info.Warnings.empty());

      const Stats &S = Folded.Totals;
      CHECK(S.Entries == Source.Truth.Entries);
      CHECK(S.Entries == S.Counted + S.Unmapped + S.Kernel + S.Zero +
                             S.WrongPath + S.Repeated);
    }

  CHECK(messageOf(
            foldRecording(Path, {.Read = {.MaxMappings = 3}}).takeError()) ==
        "the recording is past the limit of 3 mappings");
}
