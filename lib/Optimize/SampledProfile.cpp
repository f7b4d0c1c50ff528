//===- SampledProfile.cpp - From a recording's counts to profiles ---------===//

#include "SampledProfile.h"

#include "OldProfile.h"

#include "zbrs/Input/BinaryProfile.h"
#include "zbrs/Rewrite/Rewritable.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {

static bool isTooLittle(const Job &Ctx, const BinaryProfile &Profile,
                        const Completeness &Verdict) {
  if (Verdict.Data == Completeness::Amount::Unknown)
    return isTiny(Ctx, Profile.EntriesInside);
  Ctx.Hooks.OnStep(formatv("amount of data: {0}. {1}", nameOf(Verdict.Data),
                           Verdict.Explanation));
  return Verdict.Data == Completeness::Amount::TooLittle;
}

static Expected<TrainedProfile>
adopt(const Job &Ctx, const BinaryProfile &Profile, const InputCounts &Counts) {
  bool HasIpSamples = Counts.Sum.HasIpSamples;
  uint64_t Entries = Counts.Sum.Totals.Entries;
  double ShareInside =
      double(Profile.EntriesInside) / double(std::max<uint64_t>(Entries, 1));
  Ctx.Hooks.OnStep(formatv(
      "profile: {0:N} {1}, of which {2:P1} are in {3}",
      Counts.Split && Counts.Split->Entries ? Counts.Split->Entries : Entries,
      HasIpSamples ? "IP samples" : "branches", ShareInside,
      Profile.Flow.program().file().path()));
  Verdict Quality{assessCompleteness(Profile, Counts, {})};
  Quality.ShareInside = ShareInside;
  if (Counts.Split && Counts.Split->Lookaheads)
    Quality.Lookaheads = Counts.Split->Lookaheads;
  bool IsWeak = !HasIpSamples && isTooLittle(Ctx, Profile, Quality);
  Expected<TrainedProfile> Trained = Ctx.Paths.OldBinary.empty()
                                         ? storeProfile(Ctx, Profile.Flow)
                                         : carryOver(Ctx, Profile.Flow);
  if (Trained) {
    Trained->IsWeak = IsWeak;
    Trained->Quality = std::move(Quality);
  }
  return Trained;
}

static std::vector<BusyFile> listBusyFiles(std::span<const Job> Jobs,
                                           const CountSet &Sampled,
                                           std::span<const BuildId> Known) {
  constexpr double LeastShare = 0.05;
  std::map<std::string, double> Shares;
  for (const ObjectCounts &Object : Sampled.Objects)
    if (llvm::none_of(Jobs, [&](const Job &Ctx) {
          return (!Object.Id.empty() && llvm::is_contained(Known, Object.Id)) ||
                 llvm::sys::fs::equivalent(Object.Path, Ctx.Paths.Input) ||
                 llvm::sys::fs::equivalent(Object.Path, Ctx.Paths.OldBinary);
        }))
      Shares[Object.Path] +=
          double(Object.arrivals()) /
          double(std::max<uint64_t>(Sampled.Totals.Entries, 1));
  std::vector<BusyFile> Busy;
  for (const auto &[Path, Share] : Shares)
    if (Share >= LeastShare && llvm::sys::fs::is_regular_file(Path))
      if (auto File = llvm::expectedToStdOptional(ElfFile::open(Path));
          File && !llvm::errorToBool(checkRewritable(**File)))
        Busy.push_back({Path, Share});
  std::ranges::stable_sort(Busy, std::greater(), &BusyFile::Share);
  return Busy;
}

Expected<ProfileSet>
convertCounts(std::span<const Job> Jobs, const InputCounts &Counts,
              llvm::function_ref<Error(const Job &, Diagnostic)> Explain) {
  ProfileSet Result;
  std::vector<BuildId> Known;
  size_t Unsampled = 0;
  for (const Job &Ctx : Jobs) {
    std::optional<LoadedBinary> Old;
    if (!Ctx.Paths.OldBinary.empty())
      if (Error Err = loadOldBinary(Ctx).moveInto(Old))
        return Err;
    Known.push_back(Old ? Old->file().buildId() : Ctx.File->buildId());
    GraphSet Graphs(Ctx.program());
    std::vector<Diagnostic> Warnings;
    Expected<BinaryProfile> Profile =
        profileBinary(Old ? Old->graphs() : Graphs, Counts, {}, Warnings);
    llvm::for_each(Warnings, Ctx.Hooks.OnWarning);
    std::optional<TrainedProfile> &Trained = Result.Profiles.emplace_back();
    if (Profile) {
      if (Error Err = adopt(Ctx, *Profile, Counts).moveInto(Trained))
        return Err;
    } else if (Diagnostic Cause = takeDiagnostic(Profile.takeError());
               Cause.Kind != FailureKind::NotSampled ||
               ++Unsampled == Jobs.size()) {
      return Explain(Ctx, std::move(Cause));
    }
  }
  Result.Others = listBusyFiles(Jobs, Counts.Sum, Known);
  return Result;
}

} // namespace zbrs
