//===- PlaceSamples.cpp - From counts to the parts of a profile -----------===//

#include "ProfilePart.h"

#include "BareAddresses.h"
#include "PreaggregatedInput.h"

#include "zbrs/Flow/Attribute.h"
#include "zbrs/Formats/Bolt/Conversion.h"

#include "llvm/Support/Path.h"

#include <map>

namespace zbrs {

namespace {

class SamplePlacer {
public:
  SamplePlacer(const LoadContext &Context, const ProfileInputs &Inputs)
      : Context(Context), Inputs(Inputs) {}

  Expected<std::vector<ProfilePart>> run();

private:
  Expected<ProfilePart> attributeCounts(GraphSet &Graphs,
                                        const ObjectCounts &Counts) const;
  Expected<ProfilePart> takeObjects(GraphSet &Graphs,
                                    const MatchOptions &Match);
  Error addOldBuild(const LoadedBinary &Old, bool IsNamedAlike);
  bool isNamedAlike(const BuildId &Id, StringRef Path) const;
  bool isOtherBuild(const ObjectCounts &Object) const;
  void addBuildsById();
  void addBuildsByName();
  void warnOfUnusedRecordings() const;

  const LoadContext &Context;
  const ProfileInputs &Inputs;
  const CountSet &Sampled = *Inputs.Sum;
  const LoadOptions &Options = Context.Options;
  llvm::BitVector IsTaken{unsigned(Sampled.Objects.size())};
  std::vector<ProfilePart> Parts;
  /// Why some other builds have given no part.
  std::vector<Diagnostic> Missing, Unfit;
  double MissingArrivals = 0;
};

} // namespace

static Error checkProfile(const FlowProfile &Profile, bool IsPreaggregated) {
  StringRef Path = Profile.program().file().path();
  if (IsPreaggregated && (!Profile.Stats.fitsCode() || Profile.empty()))
    return fail("the records do not fit the code of '" + Path + "'" +
                    (Profile.Stats.fitsCode() ? ", or give it no edge" : ""),
                "the text must be of this very build, and have the addresses "
                "that the file was linked at");
  if (!Profile.Stats.fitsCode())
    return fail("the branches do not fit the code of '" + Path +
                    "', although the build id does",
                "the file was rebuilt while it was recorded, or its build id "
                "is not a hash of its contents; record it again");
  if (Profile.empty())
    return fail(FailureKind::NotSampled,
                "no sample in '" + Path + "' is of use to llvm-bolt",
                "record a workload that runs the binary for longer");
  return Error::success();
}

/// The part is on \p Graphs, which may be those of another build.
Expected<ProfilePart>
SamplePlacer::attributeCounts(GraphSet &Graphs,
                              const ObjectCounts &Counts) const {
  ProfilePart Part;
  Part.Arrivals = Counts.arrivals();
  Part.SquaredArrivals = Counts.SquaredArrivals;
  FlowProfile &Flow = Part.Flow;
  if (Error Err = attribute(Graphs, Counts, Options.ImputesRuns).moveInto(Flow))
    return Err;
  Flow.Events.assign(Sampled.Events.begin(), Sampled.Events.end());
  Flow.HasMispredicts = Sampled.Totals.HasPredictions;
  if (Graphs.program().isOptimised())
    Flow.Original = std::make_shared<FlowProfile>(toOriginal(Flow));
  if (Error Err = checkProfile(Flow.original(), Inputs.IsPreaggregated))
    return Err;
  Part.Build.Exact = double(Flow.weight());
  return Part;
}

/// Attributes the objects that are the binary of \p Graphs, and marks them.
Expected<ProfilePart> SamplePlacer::takeObjects(GraphSet &Graphs,
                                                const MatchOptions &Match) {
  if (Inputs.IsPreaggregated) {
    IsTaken.set();
    if (Error Err = checkPreaggregated(Sampled.Objects.front(),
                                       Graphs.program(), Options.ImputesRuns))
      return Err;
    return attributeCounts(Graphs, Sampled.Objects.front());
  }
  std::optional<CountSet> Placed;
  if (Error Err =
          placeBareAddresses(Sampled, Graphs.program().file()).moveInto(Placed))
    return Err;
  const CountSet &Source = Placed ? *Placed : Sampled;
  Expected<ObjectList> Matched = matchObjects(Source, IsTaken, Graphs, Match);
  if (!Matched)
    return Matched.takeError();
  ObjectCounts Sum;
  for (const ObjectCounts *Object : *Matched) {
    IsTaken.set(Object - Source.Objects.data());
    if (Matched->size() > 1)
      Sum.add(*Object);
  }
  return attributeCounts(Graphs, Matched->size() > 1 ? Sum : *Matched->front());
}

/// Returns the profile of the samples that are in the half of SampleSplit.
static FlowProfile keepHalf(FlowProfile Profile) {
  auto Keep = [](auto &...Lists) {
    (std::erase_if(Lists, [](auto &Counted) { return !Counted.InHalf; }), ...);
    (llvm::for_each(Lists,
                    [](auto &Counted) { Counted.Count = Counted.InHalf; }),
     ...);
  };
  Keep(Profile.Branches, Profile.FallThroughs, Profile.Runs, Profile.IpSamples);
  if (Profile.Original)
    Profile.Original = std::make_shared<FlowProfile>(toOriginal(Profile));
  return Profile;
}

Error SamplePlacer::addOldBuild(const LoadedBinary &Old, bool IsNamedAlike) {
  llvm::BitVector WasTaken = IsTaken;
  Expected<ProfilePart> AsRun = takeObjects(Old.graphs(), {});
  if (!AsRun)
    return AsRun.takeError();
  BuildId Id = Old.file().buildId();
  std::string Name = nameBuild(Old.file().path(), Id.toHex());
  // If llvm-bolt made it of this very build, its BAT note leads right back.
  bool IsOutput = Old.program().isOptimised() && Context.Self.Id.isTwinOf(Id);
  auto Move = [&](const FlowProfile &Flow) -> ProfilePart {
    if (!IsOutput)
      return Context.carry(toYaml(Flow), Name);
    PlacedProfile Placed = toFlow(toFdata(Flow), Context.Target.graphs());
    SourceBuild Build{Name, double(Placed.Flow.weight()), 0,
                      double(Placed.Stale) + double(Placed.Unknown)};
    return {std::move(Placed.Flow), Build};
  };
  ProfilePart Part = Move(AsRun->Flow);
  if (!IsNamedAlike && !Part.isSurelyOfThisProgram()) {
    IsTaken = WasTaken;
    return Error::success();
  }
  if (Part.isMostlyLost()) {
    Unfit.push_back(
        takeDiagnostic(locate(Name, fail(Context.describeLoss(Part)))));
    return Error::success();
  }
  // Neither way keeps the halves, so one half goes the same way by itself.
  FlowProfile Half = Move(keepHalf(AsRun->Flow)).Flow;
  for (const EdgeCount &Edge : Half.Branches)
    Part.Flow.Branches.push_back({Edge.From, Edge.To, 0, 0, Edge.Count});
  for (const SampleCount &Sample : Half.IpSamples)
    Part.Flow.IpSamples.push_back({Sample.At, 0, Sample.Count});
  coalesce(Part.Flow.Branches);
  std::erase_if(Part.Flow.Branches,
                [](const EdgeCount &Edge) { return !Edge.Count; });
  Part.Arrivals = AsRun->Arrivals;
  Part.SquaredArrivals = AsRun->SquaredArrivals;
  Part.Flow.Stats = AsRun->Flow.original().Stats;
  Parts.push_back(std::move(Part));
  return Error::success();
}

/// Whether the names say that the sampled file is a build of the binary.
bool SamplePlacer::isNamedAlike(const BuildId &Id, StringRef Path) const {
  if (!Options.Match.RecordedAs.empty())
    return llvm::is_contained(Options.Match.RecordedAs, Path);
  return Context.Self.Id.isTwinOf(Id) || Context.Self.isNamedLike(Path) ||
         llvm::any_of(
             IsTaken.set_bits(),
             [&](unsigned Own) { return Sampled.Objects[Own].Path == Path; }) ||
         llvm::any_of(Options.Search.OldBinaries, [&](const NamedBuild &Old) {
           return Old.Id == Id && Context.isMeantAsOldBuild(Old);
         });
}

bool SamplePlacer::isOtherBuild(const ObjectCounts &Object) const {
  if (!Object.hasCertainId() || Object.Id == Context.Self.Id ||
      llvm::is_contained(
          llvm::map_range(Options.Peers, std::mem_fn(&NamedBuild::Id)),
          Object.Id))
    return false;
  return isNamedAlike(Object.Id, Object.Path) ||
         (Options.Match.RecordedAs.empty() &&
          llvm::any_of(Options.Search.OldBinaries, [&](const NamedBuild &Old) {
            return Old.Id == Object.Id && Context.mayBeOldBuild(Old);
          }));
}

void SamplePlacer::addBuildsById() {
  std::map<BuildId, StringRef> Paths;
  for (const ObjectCounts &Object : Sampled.Objects)
    if (!IsTaken[&Object - Sampled.Objects.data()] && Object.arrivals() &&
        isOtherBuild(Object))
      Paths.emplace(Object.Id, Object.Path);
  SearchOptions Search = Options.Search;
  if (!Paths.empty())
    for (const std::string &Path : Inputs.Binaries)
      if (auto File = llvm::expectedToStdOptional(ElfFile::open(Path)))
        Search.Others.emplace_back(**File);
  for (const auto &[Id, Path] : Paths) {
    Diagnostic Cause = describeOtherBuild(Path, Id, Context.Target.file());
    if (Options.Match.IgnoreBuildId)
      Cause = {Cause.Message + ", and its code differs too",
               adviseOnOtherBuild(), Cause.Kind};
    if (Context.Target.program().isOptimised()) {
      Cause.Note =
          "to add up several builds, name the binary as the linker wrote it";
    } else {
      SampledFile Ran{Id, Path.str()};
      Expected<LoadedBinary> Old =
          findSampledFile(Ran, Search, [&](LoadedBinary &Found) {
            return loadWithDebugFile(Found, Search, Ran);
          });
      Error Err =
          Old ? addOldBuild(*Old, isNamedAlike(Id, Path)) : Old.takeError();
      if (!Err)
        continue;
      Diagnostic Obstacle = takeDiagnostic(std::move(Err));
      if (Obstacle.Kind == FailureKind::NotSampled)
        continue;
      if (Obstacle.Kind != FailureKind::OtherBuild)
        Cause.Note = Obstacle.Message + "\n" + Cause.Note;
    }
    if (!Sampled.Origins.empty())
      Cause.Note +=
          "\nor leave out the time when it ran, with " + Setting::Since;
    Missing.push_back(std::move(Cause));
    for (const ObjectCounts &Object : Sampled.Objects)
      MissingArrivals += Object.Id == Id ? double(Object.arrivals()) : 0;
  }
}

/// Without a build id, only the user can say which file ran.
void SamplePlacer::addBuildsByName() {
  using llvm::sys::path::filename;
  for (const NamedBuild &Named : Options.Search.OldBinaries) {
    auto MayBeIt = [&](const ObjectCounts &Object) {
      return !IsTaken[&Object - Sampled.Objects.data()] &&
             !Object.hasCertainId() &&
             (Object.HasBareAddresses ||
              filename(Object.Path) == filename(Named.Path));
    };
    if (!Context.mayBeOldBuild(Named) ||
        llvm::none_of(Sampled.Objects, MayBeIt))
      continue;
    LoadedBinary Old;
    Error Err = LoadedBinary::open(Named.Path).moveInto(Old);
    if (!Err)
      Err = loadWithDebugFile(Old, Options.Search);
    if (!Err)
      Err = addOldBuild(Old, Context.isMeantAsOldBuild(Named));
    if (Err)
      Unfit.push_back(takeDiagnostic(std::move(Err)));
  }
}

void SamplePlacer::warnOfUnusedRecordings() const {
  std::set<size_t> Taken;
  for (unsigned Index : IsTaken.set_bits())
    Taken.insert(RecordingContents::keyOf(Sampled.Objects[Index]));
  std::vector<StringRef> Unused;
  for (const auto &[Name, Objects] : Inputs.Recordings)
    if (!Objects.empty() &&
        llvm::none_of(Objects, [&](size_t Key) { return Taken.contains(Key); }))
      Unused.push_back(Name);
  if (!Unused.empty())
    Context.Warnings.push_back(
        {formatv("'{0}'{1} had no samples of '{2}'", Unused.front(),
                 Unused.size() > 1 ? formatv(" and {0} more", Unused.size() - 1)
                                   : std::string(),
                 Context.Self.Path),
         adviseOnOtherBuild()});
}

Expected<std::vector<ProfilePart>> SamplePlacer::run() {
  std::optional<Diagnostic> WhyNoOwn;
  if (Expected<ProfilePart> Own =
          takeObjects(Context.Target.graphs(), Options.Match))
    Parts.push_back(std::move(*Own));
  else
    WhyNoOwn = takeDiagnostic(Own.takeError());
  if (WhyNoOwn && WhyNoOwn->Kind != FailureKind::NotSampled &&
      WhyNoOwn->Kind != FailureKind::OtherBuild)
    return fail(*WhyNoOwn);

  if (WhyNoOwn && Context.Target.program().isOptimised())
    return fail(*WhyNoOwn);
  if (Options.Others != LoadOptions::OtherBuilds::Ignored) {
    addBuildsById();
    if (!Context.Target.program().isOptimised())
      addBuildsByName();
  }
  // A build that ran only briefly, as a canary does, is not worth a failure.
  constexpr double NegligibleShare = 0.02;
  double Arrivals = MissingArrivals;
  for (const ProfilePart &Part : Parts)
    Arrivals += double(Part.Arrivals);
  if (!Missing.empty() && MissingArrivals >= NegligibleShare * Arrivals &&
      (Parts.empty() || !Options.Search.OldBinaries.empty() ||
       Options.Others == LoadOptions::OtherBuilds::Required)) {
    Error All = Error::success();
    for (const Diagnostic &Each : Missing)
      All = llvm::joinErrors(std::move(All), fail(Each));
    return All;
  }
  if (Parts.empty())
    return fail(Unfit.empty() ? *WhyNoOwn : Unfit.front());
  for (const Diagnostic &Each : llvm::concat<Diagnostic>(Missing, Unfit))
    Context.Warnings.push_back(
        {Each.Message + "; that build is left out", Each.Note});
  if (Missing.empty() && Options.Peers.empty())
    warnOfUnusedRecordings();
  return std::move(Parts);
}

Expected<std::vector<ProfilePart>> placeSamples(const LoadContext &Context,
                                                const ProfileInputs &Inputs) {
  Expected<std::vector<ProfilePart>> Parts =
      SamplePlacer(Context, Inputs).run();
  if (!Parts && !Inputs.Name.empty())
    return locate(Inputs.Name, Parts.takeError());
  return Parts;
}

} // namespace zbrs
