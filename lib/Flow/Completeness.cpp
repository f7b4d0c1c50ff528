//===- Completeness.cpp - Whether a profile has enough data ---------------===//

#include "zbrs/Flow/Completeness.h"

#include "zbrs/Flow/Overlap.h"

namespace zbrs {

// docs/reporting.md has the measurements behind these.
constexpr double MarginalOverlap = 0.30;
constexpr double EnoughOverlap = 0.65;
// A few moments of a run can agree by chance, as when all fall in one loop.
constexpr uint64_t MinStretches = 30;

const char *nameOf(Completeness::Amount Data) {
  switch (Data) {
  case Completeness::Amount::Unknown:
    return "unknown";
  case Completeness::Amount::TooLittle:
    return "too little";
  case Completeness::Amount::Marginal:
    return "marginal";
  case Completeness::Amount::Enough:
    return "enough";
  }
  llvm_unreachable("every amount has a name");
}

/// IP samples are compared by function.
static void addCounts(const FlowProfile &Profile, size_t Side, double Sign,
                      Overlap &Both) {
  for (const EdgeCount &Edge : Profile.edges())
    Both.add(
        {std::bit_cast<uint64_t>(Edge.From), std::bit_cast<uint64_t>(Edge.To)},
        Side, Sign * double(Edge.Count));
  for (const auto &[At, Count] : Profile.IpSamples)
    Both.add({At.Function, 0}, Side, Sign * double(Count));
}

Completeness estimateCompleteness(const FlowProfile &Whole,
                                  const FlowProfile &Half, uint64_t Stretches) {
  Overlap Halves;
  addCounts(Half, 0, 1, Halves);
  addCounts(Whole, 1, 1, Halves);
  addCounts(Half, 1, -1, Halves);
  double Shared = std::move(Halves).measure();

  Completeness Result{.HalfOverlap = Shared};
  Result.Explanation =
      formatv("Two halves of the samples overlap by {0:P1}{1}. ", Shared,
              Whole.hasIpSamples() ? ", by function" : "");
  if (Whole.hasIpSamples()) {
    Result.Data = Completeness::Amount::Unknown;
    Result.Explanation += "IP samples show no edges, and the thresholds "
                          "do not apply to them. Record branches.";
  } else if (Stretches < MinStretches) {
    Result.Data = Completeness::Amount::TooLittle;
    Result.Explanation =
        formatv("The samples come from only {0} moment{1} of the run, and it "
                "takes {2} to trust a profile. Record for longer.",
                Stretches, Stretches == 1 ? "" : "s", MinStretches);
  } else if (Shared < MarginalOverlap) {
    Result.Data = Completeness::Amount::TooLittle;
    Result.Explanation +=
        "The profile is largely chance. Record ten times as much.";
  } else if (Shared < EnoughOverlap) {
    Result.Data = Completeness::Amount::Marginal;
    Result.Explanation += "The profile is usable, but a longer recording "
                          "may give a faster program.";
  } else {
    Result.Data = Completeness::Amount::Enough;
    Result.Explanation += "More of the same workload will probably add little.";
  }
  return Result;
}

} // namespace zbrs
