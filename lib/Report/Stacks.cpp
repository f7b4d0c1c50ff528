//===- Stacks.cpp - Every sample, as a line -------------------------------===//

#include "zbrs/Report/Stacks.h"

#include "zbrs/PerfData/BranchText.h"

#include <queue>

namespace zbrs {

namespace {

/// A sample that an earlier one may still overtake.
struct WaitingSample {
  uint64_t Time;
  uint64_t Number; ///< Keeps equal times in the order of the stream.
  uint32_t Pid;
  RuntimeAddress Ip;
  BranchStackView Branches;
  std::shared_ptr<const void> Owner;

  bool operator>(const WaitingSample &Other) const {
    return std::tie(Time, Number) > std::tie(Other.Time, Other.Number);
  }
};

} // namespace

static void printSample(const WaitingSample &Sample, raw_ostream &OS) {
  OS << formatv("{0,5}  {1,16:x-}", int32_t(Sample.Pid), raw(Sample.Ip));
  for (size_t I = 0; I < Sample.Branches.size(); ++I)
    printBranch(Sample.Branches[I], OS << ' ');
  OS << '\n';
}

Error printStacks(Reader &Input, bool Salvage, raw_ostream &OS) {
  std::priority_queue<WaitingSample, std::vector<WaitingSample>, std::greater<>>
      Waiting;
  uint64_t Number = 0;
  bool HasWarned = false;
  for (bool IsLast = false; !IsLast;) {
    Expected<Batch> Next = Input.next();
    if (!Next)
      return Next.takeError();
    IsLast = Next->IsLast;
    for (const Chunk &Samples : Next->Chunks) {
      std::optional<InputPlace> Malformed =
          Samples.forEachSample([&](const SampleView &Sample) {
            Waiting.push({Sample.Time, Number++, Sample.Pid, Sample.Ip,
                          Sample.Branches, Samples.Owner});
          });
      if (!Malformed || std::exchange(HasWarned, true))
        continue;
      Error Err = failDamaged(*Malformed, "a sample is malformed");
      if (!Salvage)
        return Err;
      Input.Info.Warnings.push_back({takeDiagnostic(std::move(Err)).Message,
                                     "malformed samples are left out"});
    }
    for (; !Waiting.empty() && Waiting.top().Time <= Next->Watermark;
         Waiting.pop())
      printSample(Waiting.top(), OS);
  }
  return Error::success();
}

} // namespace zbrs
