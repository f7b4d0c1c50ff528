//===- ProfileFit.cpp - How a profile falls on the functions --------------===//

#include "ProfileFit.h"

#include "OldProfile.h"

#include "zbrs/Formats/Bolt/Conversion.h"

namespace zbrs {

/// The share of the samples that llvm-bolt may discard as stale.
constexpr double MaxStalePercent = 5;

/// mold gives its slots symbols, which makes them look like functions.
static bool isInPlt(const Binary &Program, FunctionId Id) {
  const Function &Each = Program.function(Id);
  return Each.isPlt() ||
         Program.file().sectionAt(Each.Address)->Name.starts_with(".plt");
}

Expected<FunctionWeights> weighFunctions(const Binary &Program,
                                         const TrainedProfile &Profile) {
  Expected<FunctionFinder> Finder = FunctionFinder::create(Program);
  if (!Finder)
    return Finder.takeError();

  FunctionWeights Weights;
  for (const auto &[Name, Count] : Profile.CountsByName) {
    if (FunctionId Id = Finder->find(Name); Id == NoFunction) {
      ++Weights.UnknownNames;
    } else if (!isInPlt(Program, Id)) {
      uint64_t &Sum = Weights.Counts[Id];
      Sum = llvm::SaturatingAdd(Sum, Count);
      Weights.Total = llvm::SaturatingAdd(Weights.Total, Count);
    }
  }
  return Weights;
}

Error checkFit(const Job &Ctx, const TrainedProfile &Profile,
               const FunctionWeights &Weights, const BoltLog &Log) {
  const OptimizeOptions &Options = Ctx.Options;
  // llvm-bolt also matches names that differ in a suffix of LTO's, but does not
  // count the functions whose blocks it cannot move.
  size_t Fitted = std::max<size_t>(
      Weights.Counts.size(),
      Log.findFigure("BOLT-INFO: ([0-9]+) out of [0-9]+ functions in the"));
  size_t Unknown = std::min<size_t>(
      Weights.UnknownNames,
      Log.findFigure("profile for ([0-9]+) objects was ignored"));
  double Stale =
      Log.findFigure("\\(([0-9.]+)%\\) belong to functions with invalid");
  std::string Remedy =
      Ctx.Paths.Profile.empty()
          ? "record for longer, or try another " + Setting::Source
          : adviseOnOtherBuild();
  std::string Misfit;
  bool IsSevere = true;
  if (Profile.IsUnchecked && Unknown > Fitted) {
    Misfit = formatv("the profile is stale: '{0}' lacks {1:N} of its "
                     "functions, and has {2:N}",
                     Ctx.Paths.Input, Unknown, Fitted);
  } else if (Stale > 0) {
    IsSevere = Stale > MaxStalePercent;
    Misfit = formatv("the profile is stale: {0:F1}% of its samples do not fit "
                     "the code of '{1}'",
                     Stale, Ctx.Paths.Input);
  }
  bool HasOwnPolicy =
      Options.BoltArgs.find("stale-threshold") ||
      Options.BoltArgs.findSwitch("infer-stale-profile").value_or(false);
  if (!Misfit.empty() && IsSevere && !HasOwnPolicy)
    return fail(Misfit, Remedy);
  if (!Fitted)
    return fail(formatv("the profile is empty: it has nothing on any function "
                        "of '{0}'",
                        Ctx.Paths.Input),
                Remedy);
  if (!Misfit.empty())
    Ctx.Hooks.OnWarning({Misfit, Remedy});
  return Error::success();
}

} // namespace zbrs
