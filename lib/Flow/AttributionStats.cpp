//===- AttributionStats.cpp - What became of each branch and run ----------===//

#include "zbrs/Flow/AttributionStats.h"

#include "zbrs/Support/Saturating.h"

#include "llvm/Support/MathExtras.h"

#include <span>

namespace zbrs {
namespace {

uint64_t sumOf(std::span<const uint64_t> Counts) {
  uint64_t Sum = 0;
  for (uint64_t Count : Counts)
    addSaturating(Sum, Count);
  return Sum;
}

} // namespace

void AttributionStats::add(BranchFate Branch, RunFate Run, bool HasSourceHere,
                           uint64_t Count) {
  addSaturating(Branches[size_t(Branch)], Count);
  addSaturating(Runs[size_t(Run)], Count);
  if (HasSourceHere)
    addSaturating(Checked, Count);
}

void AttributionStats::withdraw(BranchFate Fate, uint64_t Count) {
  uint64_t &Written = Branches[size_t(BranchFate::Written)];
  Written -= std::min(Written, Count);
  addSaturating(Branches[size_t(Fate)], Count);
}

void AttributionStats::addStraySamples(uint64_t Count) {
  addSaturating(StraySamples, Count);
}

AttributionStats &AttributionStats::operator+=(const AttributionStats &Other) {
  for (size_t Fate = 0; Fate < Branches.size(); ++Fate)
    addSaturating(Branches[Fate], Other.Branches[Fate]);
  for (size_t Fate = 0; Fate < Runs.size(); ++Fate)
    addSaturating(Runs[Fate], Other.Runs[Fate]);
  addSaturating(Checked, Other.Checked);
  addSaturating(StraySamples, Other.StraySamples);
  return *this;
}

uint64_t AttributionStats::branches() const { return sumOf(Branches); }
uint64_t AttributionStats::runs() const { return sumOf(Runs); }

std::vector<std::pair<StringRef, uint64_t>> AttributionStats::dropped() const {
  std::vector<std::pair<StringRef, uint64_t>> Losses{
      {"samples in no function", StraySamples},
      {"branches in no function", count(BranchFate::NoFunction)},
      {"branches from no branch instruction", count(BranchFate::NotABranch)},
      {"branches to the wrong target", count(BranchFate::WrongTarget)},
      {"branches that BOLT has no edge for", count(BranchFate::NoEdge)},
      {"repeated newest entries", count(BranchFate::Repeated)},
      {"fall-throughs in no function", count(RunFate::NoFunction)},
      {"fall-throughs in undecodable functions", count(RunFate::NoCfg)},
      {"fall-throughs across gaps", count(RunFate::Mismatch)}};
  std::erase_if(Losses, [](const auto &Loss) { return Loss.second == 0; });
  return Losses;
}

bool AttributionStats::fitsCode() const {
  // The right code misses only where an interrupt or a signal struck. Code that
  // moved misses nearly always, so the limit is on the share that may move.
  constexpr uint64_t BranchesPerMisfit = 20;
  uint64_t Misfits = llvm::SaturatingAdd(count(BranchFate::NotABranch),
                                         count(BranchFate::WrongTarget));
  return Misfits <= Checked / BranchesPerMisfit;
}

} // namespace zbrs
