//===- Comparison.cpp - How alike two profiles are ------------------------===//

#include "zbrs/Report/Comparison.h"

#include "zbrs/Report/SourceNames.h"

#include "llvm/ADT/STLExtras.h"

#include <array>
#include <cmath>
#include <map>

namespace zbrs {

// docs/reporting.md has the measurements behind these.
constexpr double MarginalOverlap = 0.30;
constexpr double EnoughOverlap = 0.65;
// A few moments of a run can agree by chance, as when all fall in one loop.
constexpr uint64_t MinStretches = 30;

namespace {

/// The counts of two profiles, side by side.
template <typename Key> using Paired = std::map<Key, std::array<double, 2>>;

struct PairedCounts {
  PairedCounts(const Profile &First, const Profile &Second) {
    add(First, 0);
    add(Second, 1);
  }

  void add(const Profile &Source, size_t Side);

  /// Numbers the functions of both profiles.
  std::map<StringRef, uint32_t> Numbers;
  Paired<std::pair<Location, Location>> Edges;
  Paired<StringRef> Functions;
};

} // namespace

void PairedCounts::add(const Profile &Source, size_t Side) {
  std::vector<uint32_t> NumberOf;
  for (StringRef Name : Source.names())
    NumberOf.push_back(Numbers.try_emplace(Name, Numbers.size()).first->second);
  auto Renumber = [&](Location At) {
    return At.isKnown() ? Location{NumberOf[At.Function], At.Offset}
                        : Location();
  };
  for (const BranchRecord &Edge : Source.branches()) {
    Edges[{Renumber(Edge.From), Renumber(Edge.To)}][Side] += double(Edge.Count);
    if (Edge.To.isKnown())
      Functions[Source.names()[Edge.To.Function]][Side] += double(Edge.Count);
  }
  for (const auto &[At, Count] : Source.samples())
    if (At.isKnown()) {
      Edges[{Renumber({At.Function}), {}}][Side] += double(Count);
      Functions[Source.names()[At.Function]][Side] += double(Count);
    }
}

/// Turns counts into shares, and returns their overlap.
template <typename Key> static double normalise(Paired<Key> &Table) {
  std::array<double, 2> Totals{};
  for (const auto &Counts : llvm::make_second_range(Table))
    for (size_t Side : {0, 1})
      Totals[Side] += Counts[Side];
  double Overlap = 0;
  for (auto &Counts : llvm::make_second_range(Table)) {
    for (size_t Side : {0, 1})
      Counts[Side] /= std::max(Totals[Side], 1.0);
    Overlap += std::min(Counts[0], Counts[1]);
  }
  return std::min(Overlap, 1.0);
}

ProfileDiff compareProfiles(const Profile &First, const Profile &Second,
                            size_t Top) {
  PairedCounts Both(First, Second);
  ProfileDiff Diff{.IsPlain = First.isPlain(),
                   .Overlap = normalise(Both.Edges)};
  normalise(Both.Functions);
  for (const auto &[Symbol, Shares] : Both.Functions)
    if (Shares[0] != Shares[1])
      Diff.Functions.push_back({"", Symbol.str(), Shares[0], Shares[1]});
  llvm::stable_sort(Diff.Functions, [](const auto &A, const auto &B) {
    return std::abs(A.Second - A.First) > std::abs(B.Second - B.First);
  });
  Diff.Functions.resize(std::min(Top, Diff.Functions.size()));
  for (ProfileDiff::Movement &Moved : Diff.Functions)
    Moved.Name = readableName(Moved.Symbol);
  return Diff;
}

double overlapWithRest(const Profile &Half, const Profile &Whole) {
  PairedCounts Both(Half, Whole);
  for (auto &Counts : llvm::make_second_range(Both.Edges))
    Counts[1] = std::max(Counts[1] - Counts[0], 0.0);
  return normalise(Both.Edges);
}

void judgeAmount(Verdict &Judgement, uint64_t Stretches, bool IsPlain) {
  double Overlap = Judgement.HalfOverlap.value_or(0);
  Judgement.Explanation =
      formatv("Two halves of the samples overlap by {0:P1}{1}. ", Overlap,
              IsPlain ? ", by function" : "");
  if (IsPlain) {
    Judgement.Data = Verdict::Amount::Unknown;
    Judgement.Explanation += "Plain samples show no edges, and the thresholds "
                             "do not apply to them. Record branches.";
  } else if (Stretches < MinStretches) {
    Judgement.Data = Verdict::Amount::TooLittle;
    Judgement.Explanation =
        formatv("The samples come from only {0} moment{1} of the run, and it "
                "takes {2} to trust a profile. Record for longer.",
                Stretches, Stretches == 1 ? "" : "s", MinStretches);
  } else if (Overlap < MarginalOverlap) {
    Judgement.Data = Verdict::Amount::TooLittle;
    Judgement.Explanation +=
        "The profile is largely chance. Record ten times as much.";
  } else if (Overlap < EnoughOverlap) {
    Judgement.Data = Verdict::Amount::Marginal;
    Judgement.Explanation += "The profile is usable, but a longer recording "
                             "may give a faster program.";
  } else {
    Judgement.Data = Verdict::Amount::Enough;
    Judgement.Explanation +=
        "More of the same workload will probably add little.";
  }
}

} // namespace zbrs
