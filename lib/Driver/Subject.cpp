//===- Subject.cpp - One binary and its profile ---------------------------===//

#include "Subject.h"

#include "BareAddresses.h"
#include "ObjectMatch.h"

#include "zbrs/Profile/Fdata.h"
#include "zbrs/Profile/Yaml.h"
#include "zbrs/Support/AtomicOutput.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

/// Whether \p Counts has nothing in the code that BOLT wrote, but some in the
/// dead copies that it left behind. These have lost their names, or been
/// renamed NAME.org.0.
static bool runsOnlyOldCode(const Binary &Code, const ObjectCounts &Counts) {
  bool RunsNew = false, RunsOld = false;
  auto Visit = [&](FileOffset Offset) {
    Location Place = Code.place(Offset);
    if (!Place.isKnown())
      return;
    const Function &Owner = Code.function(Place.Function);
    RunsNew |= Code.partOf(Place.Function) != nullptr;
    RunsOld |= Owner.Source == Function::Origin::Frame ||
               Owner.Stem.ends_with(".org.0");
  };
  for (const CountedTrace &Counted : Counts.Traces)
    Visit(Counted.Key.To);
  for (const CountedSite &Sampled : Counts.PlainSamples)
    Visit(Sampled.Key.Offset);
  return RunsOld && !RunsNew;
}

/// Whether the command line that llvm-bolt noted in \p File asks for inlining.
static bool hasInlinedCode(const ElfFile &File) {
  const Section *Note = File.findSection(".note.bolt_info");
  if (!Note)
    return false;
  return llvm::any_of(
      llvm::split(asText(Note->Contents), ' '), [](StringRef Word) {
        auto [Flag, Value] = Word.rtrim('\0').ltrim('-').split('=');
        return Word.starts_with('-') && Value != "0" &&
               !Value.equals_insensitive("false") &&
               (Flag == "inline-all" || Flag == "inline-small-functions" ||
                Flag == "force-inline");
      });
}

Expected<Subject> Subject::open(StringRef Path, const ConvertOptions &Options) {
  Subject Opened(Options);
  if (Error Err = ElfFile::open(Path).moveInto(Opened.File))
    return Err;
  return Opened;
}

Error Subject::load() {
  return Binary::load(*File, Options->AllowStripped).moveInto(Code);
}

std::string Subject::source() const {
  const std::vector<std::string> &Paths = Options->Inputs.Paths;
  if (Paths.size() == 1)
    return Paths.front();
  return formatv("{0} and {1} more", Paths.front(), Paths.size() - 1);
}

Error Subject::profile(const CountSet &Sampled, const MatchOptions &Match,
                       std::vector<Diagnostic> &Warnings) {
  auto Fits = [&](const ObjectCounts &Candidate) {
    std::optional<Attribution> Trial =
        llvm::expectedToStdOptional(attribute(*Code, Candidate));
    return Trial && Trial->Stats.fitsCode();
  };
  std::optional<CountSet> Placed;
  if (Error Err = placeBareAddresses(Sampled, *File).moveInto(Placed))
    return locate(source(), std::move(Err));
  if (Options->IsPreaggregated)
    Counts = Sampled.Objects.front();
  else if (Error Err = matchObjects(Placed ? *Placed : Sampled,
                                    {File->path(), File->buildId(),
                                     Code->isOptimised(), Fits},
                                    Match, Warnings)
                           .moveInto(Counts))
    return locate(source(), std::move(Err));
  auto Wants = [&](ProfileFormat Format) {
    return std::ranges::count(Options->Outputs, Format,
                              &ProfileOutput::Format) != 0;
  };
  AttributeOptions How{.ImputeRuns = Options->ImputeRuns,
                       .Events = {Sampled.Events.begin(), Sampled.Events.end()},
                       .WantsBlocks = Wants(ProfileFormat::Yaml),
                       .Preaggregates = Wants(ProfileFormat::Preaggregated)};
  if (Error Err = attribute(*Code, Counts, How).moveInto(Attributed))
    return Err;
  return check();
}

Error Subject::check() const {
  if (Options->IsPreaggregated && Code->hasMovedFunctions() &&
      runsOnlyOldCode(*Code, Counts))
    return fail(formatv("{0}: the records are of the original from which "
                        "llvm-bolt made '{1}'",
                        source(), File->path()),
                "convert with the original");
  if (Options->IsPreaggregated &&
      (!Attributed.Stats.fitsCode() || Attributed.Result.empty()))
    return fail(formatv("{0}: the records do not fit the code of '{1}'",
                        source(), File->path()),
                "the text must be of this very build, and have the addresses "
                "that the file was linked at");
  if (!Attributed.Stats.fitsCode())
    return fail(formatv("{0}: the branches do not fit the code of '{1}', "
                        "although the build id does",
                        source(), File->path()),
                "the file was rebuilt while it was recorded, or its build id "
                "is not a hash of its contents; record it again");
  if (Attributed.Result.empty())
    return fail(formatv("{0}: no sample in '{1}' is of use to llvm-bolt",
                        source(), File->path()),
                "record a workload that runs the binary for longer");
  return Error::success();
}

Error Subject::write(const ProfileOutput &Output) const {
  if (Output.Format == ProfileFormat::Yaml)
    return writeAtomically(Output.Path, [&](raw_ostream &OS) {
      writeYaml(Attributed.Blocks, OS);
    });
  if (Output.Format == ProfileFormat::Preaggregated)
    return writeAtomically(Output.Path, [&](raw_ostream &OS) {
      writePreaggregated(Attributed.Text, OS);
    });
  return writeAtomically(
      Output.Path, [&](raw_ostream &OS) { writeFdata(Attributed.Result, OS); });
}

BinarySummary Subject::summarize(const CountSet &Sampled,
                                 std::vector<Diagnostic> &Warnings) const {
  BinarySummary Summary{.Path = File->path().str(),
                        .EntriesInside = Counts.arrivals(),
                        .Functions = Attributed.Functions,
                        .HasRelocations = Code->keepsRelocations() ||
                                          Code->hasMovedFunctions(),
                        .IsOptimised = Code->isOptimised(),
                        .IsStripped = !File->findSection(".symtab")};
  for (const LoadRecord &Load : Attributed.Result.loads())
    Summary.LoadsInside += Load.Count;
  for (auto Reason : Attributed.Stats.dropped())
    if (Reason.second)
      Summary.Dropped.emplace_back(Reason);

  if (Sampled.HasLoadEvent && !Summary.LoadsInside)
    Warnings.push_back(
        {formatv("{0}: the profile has no memory records, as no sample is a "
                 "load {1}",
                 source(),
                 Sampled.Totals.Loads ? "of the binary's data symbols"
                                      : "with an address"),
         "record for longer, or leave out --mem; the rest of the profile is "
         "not affected"});
  if (Summary.IsOptimised && hasInlinedCode(*File))
    Warnings.push_back(
        {formatv("llvm-bolt may have inlined calls in '{0}', and the profile "
                 "lacks what ran in inlined code",
                 File->path()),
         "for a full profile, record the original, or a file that was "
         "optimised without inlining"});
  if (!Summary.HasRelocations)
    Warnings.push_back(
        {formatv("{0}'{1}' has no relocations, so llvm-bolt cannot "
                 "reorder its functions",
                 Summary.IsOptimised ? "the original of " : "", File->path()),
         "link it with -Wl,--emit-relocs, and record it again"});
  return Summary;
}

} // namespace zbrs
