//===- Completeness.cpp - Whether a profile has enough data ---------------===//
//
// What one half of the samples has on edges that the other lacks is, on
// average, what a profile of half the size has not seen. That share falls as a
// power of the number of samples, which gives it for the whole, and for any
// more.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Flow/Completeness.h"

#include "zbrs/Flow/Overlap.h"

#include <cmath>

namespace zbrs {

// docs/performance.md has the measurements behind these.
constexpr double UnseenExponent = 0.8;
constexpr double MaxUnseenIfDeep = 0.01, MaxUnseenIfShallow = 0.004;
constexpr double MaxUsableUnseen = 0.2;
/// A deeper stack follows a path through several functions.
constexpr double MaxShallowDepth = 64;
// A few moments of a run can agree by chance, as when all fall in one loop.
constexpr uint64_t MinMoments = 30;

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

/// Keeps one digit, or two of a number below 20.
static uint64_t roundUpRoughly(double Number) {
  double Unit = Number < 20 ? 1 : std::pow(10, std::floor(std::log10(Number)));
  return uint64_t(std::ceil(Number / Unit) * Unit);
}

Completeness estimateCompleteness(const FlowProfile &Whole,
                                  const FlowProfile &Half, uint64_t Moments,
                                  double Depth) {
  Overlap Halves;
  Halves.reserve(Whole.Branches.size() + Whole.FallThroughs.size());
  addCounts(Half, 0, 1, Halves);
  addCounts(Whole, 1, 1, Halves);
  addCounts(Half, 1, -1, Halves);
  auto [Shared, OneSided] = std::move(Halves).measure();

  using enum Completeness::Amount;
  if (Whole.hasIpSamples())
    return {Unknown,
            formatv("Two halves of the samples overlap by {0:P1}, by function. "
                    "IP samples show no edges. Record branches.",
                    Shared),
            Shared};
  // Halves that have little in common say that most is yet to be seen.
  double Unseen = OneSided / std::pow(2, UnseenExponent * (1 - OneSided));
  double Allowed =
      Depth > MaxShallowDepth ? MaxUnseenIfDeep : MaxUnseenIfShallow;
  // A few moments cannot tell what is unseen, either.
  double Times = Moments < MinMoments
                     ? double(MinMoments) / std::max(double(Moments), 1.0)
                     : std::pow(Unseen / Allowed, 1 / UnseenExponent);

  Completeness Result{Enough, "", Shared, Unseen};
  if (Moments < MinMoments)
    Result.Explanation =
        formatv("The samples come from only {0} moment{1} of the run, and it "
                "takes {2} to trust a profile.",
                Moments, Moments == 1 ? "" : "s", MinMoments);
  else
    Result.Explanation = formatv(
        "About {0:P1} of the execution lies on edges that the profile lacks.",
        Unseen);
  if (Times <= 1)
    return Result;
  bool IsUsable = Moments >= MinMoments && Unseen <= MaxUsableUnseen;
  Result.Data = IsUsable ? Marginal : TooLittle;
  Result.TimesNeeded = roundUpRoughly(Times);
  Result.Explanation +=
      formatv(" For the full gain, record {0} {1:N} times as much.",
              IsUsable ? "about" : "at least", *Result.TimesNeeded);
  return Result;
}

} // namespace zbrs
