//===- LoadProfile.cpp - From any inputs to one binary's profile ----------===//

#include "ProfilePart.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace zbrs {

std::string nameBuild(StringRef Path, StringRef Id) {
  return formatv("'{0}'{1}", Path,
                 Id.empty() ? "" : (" (build id " + Id + ")").str());
}

bool LoadContext::isMeantAsOldBuild(const NamedBuild &Old) const {
  return Self.isNamedLike(Old.Path) || Self.isNamedLike(Old.Soname) ||
         (Options.Peers.empty() && !Old.IsListed);
}

bool LoadContext::mayBeOldBuild(const NamedBuild &Old) const {
  // With one program, a release may be kept under any name.
  return isMeantAsOldBuild(Old) ||
         (Options.Peers.empty() && Old.Soname.empty() && Self.Soname.empty());
}

ProfilePart LoadContext::carry(const YamlProfile &Old, std::string Name) const {
  auto [Flow, Match] = carryProfile(
      Old, Target.graphs(),
      Options.FindReferenced ? Options.FindReferenced() : llvm::BitVector());
  Match.Name = std::move(Name);
  return {std::move(Flow), std::move(Match)};
}

Diagnostic LoadContext::describeLoss(const ProfilePart &Part) const {
  const SourceBuild &Build = Part.Build;
  if (Build.IsCarried)
    return {
        formatv("the profile is stale, and too little of it fits '{0}': {1}",
                Self.Path, Build.describeMatch()),
        "it is of another program, or the hot code has been rewritten; record "
        "this build"};
  if (Build.total() == 0)
    return {"the profile has no counts",
            "record a workload that runs the binary for longer"};
  return {formatv("the profile is stale: {0:P1} of its counts do not fit the "
                  "code of '{1}'",
                  Build.Lost / Build.total(), Self.Path),
          "if it is of an earlier build, name that binary, as the linker wrote "
          "it, with " +
              Setting::OldBinary + "; or record this build"};
}

static Completeness judgeSamples(const FlowProfile &Profile,
                                 const CountSet &Sampled, double Moments) {
  if (!Sampled.Split)
    return {.Explanation = "These counts are only sums, so they cannot show "
                           "whether there was enough data."};
  const SampleSplit &Split = *Sampled.Split;
  if (Split.HasEveryBranch)
    return {
        Completeness::Level::Enough,
        "This is a trace of every taken branch, so nothing is left to chance."};
  if (!Split.HasTimes)
    return {.Explanation = "The samples have no times, so they cannot be split "
                           "into independent halves. "
                           "A perf.data has them."};
  return estimateCompleteness(
      Profile, std::min<uint64_t>(Split.Moments, std::llround(Moments)),
      double(Split.Entries) / double(std::max<uint64_t>(Split.Stacks, 1)));
}

namespace {

class ProfileSum {
public:
  explicit ProfileSum(const LoadContext &Context) : Context(Context) {}

  Error addSamples(const ProfileInputs &Inputs);
  Error addText(TextInput &Text);
  bool empty() const { return Sum.empty(); }
  FlowProfile take() &&;

private:
  Error add(ProfilePart Part, StringRef Name);

  const LoadContext &Context;
  FlowProfile Sum{&Context.Target.graphs()};
  Verdict Quality;
  std::set<std::string> Sources;
};

} // namespace

Error ProfileSum::add(ProfilePart Part, StringRef Name) {
  if (!Sum.empty() && Sum.hasIpSamples() != Part.Flow.hasIpSamples())
    return fail(Name + ": IP samples cannot be added to branches",
                "leave out the inputs of one kind");
  if (Sum.Original)
    return fail(formatv("{0}: a profile cannot be added to a recording of "
                        "'{1}', which llvm-bolt wrote",
                        Name, Context.Self.Path),
                "name the binary as the linker wrote it");
  Sum.add(std::move(Part.Flow));
  auto Same =
      std::ranges::find(Quality.Builds, Part.Build.Name, &SourceBuild::Name);
  if (Same == Quality.Builds.end())
    Quality.Builds.push_back(std::move(Part.Build));
  else
    *Same += Part.Build;
  return Error::success();
}

Error ProfileSum::addSamples(const ProfileInputs &Inputs) {
  Expected<std::vector<ProfilePart>> Parts = placeSamples(Context, Inputs);
  if (!Parts)
    return Parts.takeError();
  double Arrivals = 0, Squared = 0;
  for (ProfilePart &Part : *Parts) {
    Arrivals += double(Part.Arrivals);
    Squared += double(Part.SquaredArrivals);
    if (Error Err = add(std::move(Part), Inputs.Name))
      return Err;
  }
  const CountSet &Sampled = *Inputs.Sum;
  Quality.Amount = judgeSamples(
      Sum, Sampled,
      std::min(Arrivals * Arrivals / std::max(Squared, 1.0), 0x1p62));
  Quality.Samples = Sampled.Totals.Samples;
  if (Sampled.Split && Sampled.Split->Lookaheads)
    Quality.Lookaheads = Sampled.Split->Lookaheads;
  Quality.LostRecords = Inputs.LostRecords;
  Quality.ShareInside =
      Arrivals / double(std::max<uint64_t>(Sampled.Totals.Entries, 1));
  Quality.Dropped = listDropped(Sampled);
  llvm::append_range(Quality.Dropped, Sum.original().Stats.dropped());
  Sources = Inputs.Sources;
  return Error::success();
}

Error ProfileSum::addText(TextInput &Text) {
  const InputFile &File = Text.File;
  // zbrs-optimize and zbrs-convert name the profiles in a directory after their
  // binaries. Any other is tried, unless it is plainly meant for this binary.
  StringRef Stem = llvm::sys::path::stem(File.name());
  bool IsMeant = Context.Self.isNamedLike(Stem) ||
                 (Context.Options.Peers.empty() && !File.IsListed);
  if (!IsMeant &&
      llvm::any_of(Context.Options.Peers, [&](const NamedBuild &Peer) {
        return Peer.isNamedLike(Stem);
      }))
    return Error::success();
  Expected<ProfilePart> Part = placeText(Context, File);
  if (!Part)
    return Part.takeError();
  if (!IsMeant && !Part->isSurelyOfThisProgram())
    return Error::success();
  // A hot function whose counts are stale would not be optimised at all.
  double Tolerated = PlacedProfile::MaxStaleShare * Part->Build.total();
  Diagnostic Loss = Context.describeLoss(*Part);
  Loss.Message.insert(0, File.name() + ": ");
  if (Part->isMostlyLost() ||
      (Context.Options.RefusesStale && double(Part->Stale) > Tolerated))
    return fail(Loss);
  if (!Part->Build.IsCarried && (Part->Stale || Part->Build.Lost > Tolerated))
    Context.Warnings.push_back(Loss);
  Text.IsUsed = true;
  Sources.insert(
      formatv("{0} profile of {1}",
              File.kind() == InputKind::Yaml ? "a YAML" : "an fdata",
              Part->Flow.hasIpSamples() ? "IP samples" : "branches"));

  // Two inputs that are each too little may still be so. Nothing else is known
  // of a sum with a text in it.
  using enum Completeness::Level;
  Completeness::Level Data =
      empty() || (Part->Saved == TooLittle && Quality.Amount.Data == TooLittle)
          ? Part->Saved
          : Unknown;
  Quality.Amount = {Data, Data == Unknown
                              ? "A profile keeps only sums, so it cannot show "
                                "whether there was enough data."
                              : "So it was judged when it was saved."};
  return add(std::move(*Part), File.name());
}

FlowProfile ProfileSum::take() && {
  for (const SourceBuild &Each : Quality.Builds)
    if (!Each.IsCarried && Each.Lost > 0)
      Quality.Dropped.emplace_back("counts that do not fit the code",
                                   uint64_t(std::min(Each.Lost, 0x1p63)));
  Quality.Source = llvm::join(Sources, ", ");
  if (Quality.Amount.Data == Completeness::Level::Unknown &&
      !Sum.hasIpSamples() && Sum.weight() < LeastWeight) {
    Quality.Amount.Data = Completeness::Level::TooLittle;
    Quality.Amount.Explanation +=
        formatv(" But the counts add up to only {0:N}, and it takes {1:N}.",
                Sum.weight(), LeastWeight);
  }
  Sum.Quality = std::move(Quality);
  return std::move(Sum);
}

Expected<FlowProfile> loadProfile(const LoadedBinary &Target,
                                  ProfileInputs &Inputs,
                                  const LoadOptions &Options,
                                  std::vector<Diagnostic> &Warnings) {
  LoadContext Context{Target, Options, Warnings};
  ProfileSum Sum(Context);
  Diagnostic WhyNone{
      formatv("{0}: no profile is of '{1}'", Inputs.Name, Target.file().path()),
      "name one that was made of this binary, or of an earlier build",
      FailureKind::NotSampled};
  if (Error Err = Inputs.Sum ? Sum.addSamples(Inputs) : Error::success()) {
    if (!hasKind(Err, FailureKind::NotSampled))
      return Err;
    WhyNone = takeDiagnostic(std::move(Err));
  }
  bool AreSamplesUnused = Inputs.Sum && Sum.empty();
  for (TextInput &Text : Inputs.Texts)
    if (Error Err = Sum.addText(Text))
      return Err;
  if (Sum.empty())
    return fail(WhyNone);
  if (AreSamplesUnused && Options.Peers.empty())
    Warnings.push_back(WhyNone);
  return std::move(Sum).take();
}

} // namespace zbrs
