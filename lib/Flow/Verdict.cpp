//===- Verdict.cpp - How far a profile can be trusted ---------------------===//
//
// What one half of the samples has on edges that the other lacks is, on
// average, what a profile of half the size has not seen. That share falls as a
// power of the number of samples, which gives it for the whole, and for any
// more.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Flow/Verdict.h"

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Flow/Overlap.h"

#include <cmath>

namespace zbrs {

// docs/performance.md has the measurements behind these.
constexpr double UnseenExponent = 0.8;
constexpr double MaxUnseenIfDeep = 0.01, MaxUnseenIfShallow = 0.004;
constexpr double MaxUsableUnseen = 0.2;
/// A deeper stack follows a path through several functions.
constexpr double MaxShallowDepth = 64;

const char *nameOf(Completeness::Level Data) {
  switch (Data) {
  case Completeness::Level::Unknown:
    return "unknown";
  case Completeness::Level::TooLittle:
    return "too little";
  case Completeness::Level::Marginal:
    return "marginal";
  case Completeness::Level::Enough:
    return "enough";
  }
  llvm_unreachable("every amount has a name");
}

std::string SourceBuild::describeMatch() const {
  double Total = std::max(total(), 1.0);
  return formatv("{0:P1} matched exactly, {1:P1} was inferred, {2:P1} was lost",
                 Exact / Total, Inferred / Total, Lost / Total);
}

std::vector<std::string> Verdict::describeBuilds() const {
  std::vector<std::string> Lines;
  if (std::ranges::all_of(Builds, &std::string::empty, &SourceBuild::Name))
    return Lines;
  double Total = 0;
  for (const SourceBuild &Each : Builds)
    Total += Each.total();
  // A saved profile names no build, so each of thousands may stand for itself.
  constexpr size_t MaxLines = 10;
  std::vector<SourceBuild> Shown = Builds;
  if (Shown.size() > MaxLines) {
    std::ranges::stable_sort(Shown, std::greater(), &SourceBuild::total);
    SourceBuild &Rest = Shown[MaxLines - 1];
    Rest.Name = formatv("{0:N} other inputs", Shown.size() - MaxLines + 1);
    for (const SourceBuild &Each : llvm::drop_begin(Shown, MaxLines))
      Rest += Each;
    Shown.resize(MaxLines);
  }
  for (const SourceBuild &Each : Shown) {
    Lines.push_back(formatv("{0:P1} of the counts are from {1}",
                            Each.total() / Total,
                            Each.Name.empty() ? "this build" : Each.Name));
    if (Each.IsCarried)
      Lines.back() += "; carried the profile over from another build: " +
                      Each.describeMatch();
  }
  return Lines;
}

std::string Completeness::describe() const {
  return formatv("amount of data: {0}. {1}", nameOf(Data), Explanation);
}

/// Keeps one digit, or two of a number below 20.
static uint64_t roundUpRoughly(double Number) {
  double Unit = Number < 20 ? 1 : std::pow(10, std::floor(std::log10(Number)));
  return uint64_t(std::ceil(Number / Unit) * Unit);
}

Completeness estimateCompleteness(const FlowProfile &Profile, uint64_t Moments,
                                  double Depth) {
  auto Split = [](const auto &Counted) -> CountPair {
    uint64_t InHalf = std::min(Counted.InHalf, Counted.Count);
    return {double(InHalf), double(Counted.Count - InHalf)};
  };
  // IP samples are compared by function.
  std::vector<CountPair> Halves(
      Profile.hasIpSamples() ? Profile.program().functions().size() : 0);
  for (const auto &[At, Count, InHalf] : Profile.IpSamples) {
    Halves[At.Function][0] += double(InHalf);
    Halves[At.Function][1] += double(Count) - double(InHalf);
  }
  Halves.reserve(Profile.Branches.size() + Profile.FallThroughs.size());
  llvm::transform(Profile.edges(), std::back_inserter(Halves), Split);
  auto [Shared, OneSided] = measureOverlap(Halves);

  using enum Completeness::Level;
  if (Profile.hasIpSamples())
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
