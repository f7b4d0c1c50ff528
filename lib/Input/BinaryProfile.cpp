//===- BinaryProfile.cpp - From inputs to one binary's profile ------------===//

#include "zbrs/Input/BinaryProfile.h"

#include "BareAddresses.h"
#include "PreaggregatedInput.h"

#include "zbrs/Flow/Attribute.h"
#include "zbrs/Formats/Bolt/Conversion.h"

namespace zbrs {

static Expected<SharedCounts> findCounts(GraphSet &Graphs,
                                         const CountSet &Sampled,
                                         const MatchOptions &Match,
                                         std::vector<Diagnostic> &Warnings) {
  const ElfFile &File = Graphs.program().file();
  auto Fits = [&](const ObjectCounts &Candidate) {
    std::optional<FlowProfile> Trial =
        llvm::expectedToStdOptional(attribute(Graphs, Candidate));
    return Trial && Trial->Stats.fitsCode();
  };
  std::optional<CountSet> Placed;
  if (Error Err = placeBareAddresses(Sampled, File).moveInto(Placed))
    return Err;
  Expected<SharedCounts> Found = matchObjects(
      Placed ? *Placed : Sampled,
      {File.path(), File.buildId(), Graphs.program().isOptimised(), Fits},
      Match, Warnings);
  if (Found && Placed)
    return std::make_shared<ObjectCounts>(**Found);
  return Found;
}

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

Expected<BinaryProfile> profileBinary(GraphSet &Graphs,
                                      const InputCounts &Inputs,
                                      const ProfileOptions &Options,
                                      std::vector<Diagnostic> &Warnings) {
  const Binary &Program = Graphs.program();
  Expected<SharedCounts> Counts =
      Inputs.IsPreaggregated
          ? takePreaggregated(Inputs.Sum, Program, Options.ImputesRuns)
          : findCounts(Graphs, Inputs.Sum, Options.Match, Warnings);
  if (!Counts)
    return Counts.takeError();
  BinaryProfile Result{.EntriesInside = (*Counts)->arrivals()};
  if (Error Err = attribute(Graphs, **Counts, Options.ImputesRuns)
                      .moveInto(Result.Flow))
    return Err;
  Result.Flow.Events.assign(Inputs.Sum.Events.begin(), Inputs.Sum.Events.end());
  if (Program.isOptimised())
    Result.Translated = toOriginal(Result.Flow);
  if (Error Err = checkProfile(Result.original(), Inputs.IsPreaggregated))
    return Err;
  return Result;
}

Completeness assessCompleteness(const BinaryProfile &Whole,
                                const InputCounts &Inputs,
                                const ProfileOptions &Options) {
  if (!Inputs.Split)
    return {.Explanation =
                "Counts are only sums, so they cannot show whether there was "
                "enough data. Report on a recording for that."};
  const SampleSplit &Split = *Inputs.Split;
  if (Split.HasEveryBranch)
    return {Completeness::Amount::Enough,
            "This is a trace of every taken "
            "branch, so nothing is left to chance."};
  if (!Split.HasTimes)
    return {.Explanation =
                "The samples have no times, so they cannot be split "
                "into independent halves. Report on a perf.data that "
                "has them."};
  // The whole has a profile, so a half can fail only by being too small.
  GraphSet &Graphs = *Whole.Flow.Graphs;
  std::vector<Diagnostic> Repeated;
  Expected<SharedCounts> Counts =
      findCounts(Graphs, Split.Half, Options.Match, Repeated);
  std::optional<FlowProfile> Profile = llvm::expectedToStdOptional(
      Counts ? attribute(Graphs, **Counts, Options.ImputesRuns)
             : Counts.takeError());
  return estimateCompleteness(
      Whole.Flow, std::move(Profile).value_or(FlowProfile{&Graphs}),
      Split.Moments,
      double(Split.Entries) / double(std::max<uint64_t>(Split.Stacks, 1)));
}

} // namespace zbrs
