//===- StackWriter.cpp - The records of a software source -----------------===//

#include "StackWriter.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

using namespace std::chrono_literals;

perf::Stamp StackWriter::stamp(perf::TaskId Task) {
  LastTime = std::max(LastTime + 1ns, readClock());
  return {Task, uint64_t(LastTime.count())};
}

void StackWriter::addFork(perf::TaskId Task, perf::TaskId Parent) {
  std::lock_guard Guard(Lock);
  Out.addFork(stamp(Task), Parent);
}

void StackWriter::addComm(perf::TaskId Task, StringRef Name, bool IsExec) {
  std::lock_guard Guard(Lock);
  Out.addComm(stamp(Task), Name, IsExec);
}

void StackWriter::addExit(perf::TaskId Task, perf::TaskId Parent) {
  std::lock_guard Guard(Lock);
  Out.addExit(stamp(Task), Parent);
}

void StackWriter::addMappings(perf::TaskId Task,
                              std::span<const proc::Mapping> Added) {
  std::lock_guard Guard(Lock);
  for (const proc::Mapping &Code : Added)
    Out.addMapping(stamp(Task), Code.Map, Code.Protection, Code.Flags);
}

void StackWriter::addStacks(perf::TaskId Task, const std::string &Program,
                            std::span<const perf::BranchEntry> OldestFirst,
                            size_t Depth, uint64_t Copies, uint64_t Weight) {
  std::lock_guard Guard(Lock);
  perf::Stamp When = stamp(Task);
  NewestFirst.assign(OldestFirst.rbegin(), OldestFirst.rend());
  uint64_t Written = 0;
  while (Copies--)
    for (std::span Rest(NewestFirst); !Rest.empty();) {
      std::span Stack = Rest.last(std::min(Rest.size(), Depth));
      Out.addSample(When, Stack.front().To, Stack, Weight);
      Written += Out.isFull() ? 0 : Stack.size();
      Rest = Rest.first(Rest.size() - Stack.size());
    }
  Result.Branches += Written;
  BranchesByProgram[Program] += Written;
}

void StackWriter::warnOfUnrecorded(const std::string &Name) {
  std::lock_guard Guard(Lock);
  if (Unrecorded.insert(Name).second)
    Result.Warnings.push_back(
        {"'" + Name + "' ran, but was not recorded",
         "only 64-bit programs whose files you may read can be followed"});
}

bool StackWriter::isBehind() {
  constexpr uint64_t MaxHeld = 64 << 20;
  std::lock_guard Guard(Lock);
  return Out.heldSize() > MaxHeld;
}

Error StackWriter::checkpoint() {
  constexpr uint64_t MaxRoundSize = 256 << 10;
  std::unique_lock Guard(Lock);
  Time Now = readClock();
  if (Out.heldSize() < MaxRoundSize && Now - LastRoundTime < 100ms)
    return Error::success();
  LastRoundTime = Now;
  Out.endRound();
  Guard.unlock();
  return Out.flush();
}

bool StackWriter::mayGoOn(Monitor &Watch) {
  std::lock_guard Guard(Lock);
  return Watch.mayGoOn(Out, /*Lost=*/0);
}

SoftResult StackWriter::takeResult() {
  auto Busiest = llvm::max_element(BranchesByProgram, llvm::less_second());
  if (Busiest != BranchesByProgram.end())
    Result.BusiestProgram = Busiest->first;
  return std::move(Result);
}

} // namespace zbrs
