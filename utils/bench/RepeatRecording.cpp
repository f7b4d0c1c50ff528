//===- RepeatRecording.cpp - Makes a long recording from a short one ------===//
//
// repeat-recording INPUT OUTPUT MEGABYTES DEPTH PROCESSES plain|pipe|zstd|twins
//
// INPUT must be of one process. Its stacks are cut to DEPTH and drawn at
// random, as hardware would sample them, until MEGABYTES of them have been
// written. They are shared among PROCESSES, each of which is loaded at an
// address of its own.
// With "twins", every other process runs files of other names and build ids,
// which doubles the distinct triples.
//
//===----------------------------------------------------------------------===//

#include "zbrs/PerfData/Reader.h"
#include "zbrs/PerfData/Writer.h"

#include <fcntl.h>
#include <random>
#include <sys/mman.h>

using namespace zbrs;

namespace {

auto check(auto Result) {
  return llvm::ExitOnError("repeat-recording: ")(std::move(Result));
}

struct Original {
  perf_event_attr Attr;
  std::vector<MapEvent> Mappings;
  /// Stacks of one depth, end to end.
  std::vector<perf::BranchEntry> Entries;
};

Original readOriginal(StringRef Path, size_t Depth) {
  Original Result;
  std::unique_ptr<Reader> Input = check(Reader::open(Path, {}));
  for (bool IsLast = false; !IsLast;) {
    Batch Next = check(Input->next());
    IsLast = Next.IsLast;
    for (const TaskEvent &Task : Next.Tasks)
      if (const auto *Map = std::get_if<MapEvent>(&Task.Change))
        Result.Mappings.push_back(*Map);
    for (const Chunk &Samples : Next.Chunks)
      Samples.forEachSample([&](const SampleView &Sample) {
        for (size_t I = 0; I < Sample.Branches.size() / Depth * Depth; ++I)
          Result.Entries.push_back(Sample.Branches[I]);
      });
  }
  if (Result.Entries.empty())
    check(fail("no stack is that deep"));
  Result.Attr = (*Input->Info.Events)[0];
  Result.Attr.sample_type = perf::Writer::StackSampleType;
  return Result;
}

class Repeater {
public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run draws the same.
  Repeater(const Original &Source, size_t Depth, perf::Writer &Out)
      : Source(Source), Depth(Depth), Out(Out),
        NumStacks(Source.Entries.size() / Depth) {
    IsDrawn.fill(std::vector<bool>(NumStacks));
  }

  void addProcess(uint32_t Pid, uint64_t Samples, bool IsTwin) {
    constexpr perf::TaskId Parent{1, 1};
    constexpr uint64_t SamplePeriod = 250'000; // As perf's default rate.
    auto Now = [&] { return perf::Stamp{{Pid, Pid}, Time += SamplePeriod}; };
    auto Move = [&](RuntimeAddress &Address) {
      if (!isKernel(Address))
        Address = RuntimeAddress(raw(Address) - uint64_t(Pid) * 4096);
    };
    Out.addFork(Now(), Parent);
    Out.addComm(Now(), "job", /*IsExec=*/true);
    for (MapEvent Map : Source.Mappings) {
      Move(Map.Start);
      if (IsTwin) {
        Map.File.Name += ".twin";
        Map.File.Id = BuildId(asBytes(Map.File.Id.toHex()));
      }
      Out.addMapping(isKernel(Map.Start) ? perf::Stamp{{KernelPid, 0}, 0}
                                         : Now(),
                     Map, PROT_READ | PROT_EXEC, MAP_PRIVATE);
    }
    std::vector<perf::BranchEntry> Stack;
    while (Samples--) {
      size_t Choice = Random() % NumStacks;
      IsDrawn[IsTwin][Choice] = true;
      auto First = Source.Entries.begin() + Choice * Depth;
      Stack.assign(First, First + Depth);
      for (perf::BranchEntry &Entry : Stack) {
        Move(Entry.From);
        Move(Entry.To);
      }
      Out.addSample(Now(), Stack.front().To, Stack);
      constexpr uint64_t RoundSize = 512 << 10; // As perf's default ring.
      if (Out.heldSize() > RoundSize)
        check(Out.finishRound());
    }
    Out.addExit(Now(), Parent);
  }

  size_t countTriples(bool IsTwin) const {
    std::set<std::array<RuntimeAddress, 3>> Triples;
    for (size_t I = 0; I < Source.Entries.size(); ++I)
      if (IsDrawn[IsTwin][I / Depth])
        Triples.insert(
            {Source.Entries[I].From, Source.Entries[I].To,
             I % Depth ? Source.Entries[I - 1].From : RuntimeAddress()});
    return Triples.size();
  }

private:
  const Original &Source;
  size_t Depth;
  perf::Writer &Out;
  size_t NumStacks;
  std::array<std::vector<bool>, 2> IsDrawn;
  uint64_t Time = 0;
  std::mt19937_64 Random;
};

} // namespace

int main(int Argc, char **Argv) {
  if (Argc != 7)
    check(fail(
        "give INPUT OUTPUT MEGABYTES DEPTH PROCESSES plain|pipe|zstd|twins"));
  uint64_t Size = std::stoull(Argv[3]) * 1'000'000;
  size_t Depth = std::stoul(Argv[4]);
  uint32_t Processes = std::stoul(Argv[5]);

  Original Source = readOriginal(Argv[1], Depth);
  perf::Writer Out(
      FileDescriptor(::open(Argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0600)),
      Argv[2], {{"task-clock:u", Source.Attr, {}}}, {.Arch = "x86_64"},
      {.IsPipe = StringRef(Argv[6]) == "pipe",
       .Compress = StringRef(Argv[6]) == "zstd"});
  constexpr size_t SampleHeadSize = 40;
  uint64_t Samples =
      Size / (SampleHeadSize + Depth * sizeof(perf::BranchEntry));
  Repeater Maker(Source, Depth, Out);
  for (uint32_t Index = 0; Index < Processes; ++Index)
    Maker.addProcess(2 + Index, (Samples + Index) / Processes,
                     Index % 2 && StringRef(Argv[6]) == "twins");
  check(Out.finish());

  llvm::outs() << Maker.countTriples(false) + Maker.countTriples(true)
               << " distinct triples\n";
}
