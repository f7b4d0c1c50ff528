//===- ReportInput.cpp - Any input, as a profile to report on -------------===//

#include "ReportInput.h"

#include "zbrs/Formats/Bolt/Conversion.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

static Expected<ReportInput> readText(const InputFile &Input, GraphSet &Graphs,
                                      std::vector<Diagnostic> &Warnings) {
  Expected<AnyProfile> Text = Input.readProfile();
  Expected<PlacedProfile> Placed =
      Text ? toFlow(*Text, Graphs) : Text.takeError();
  if (!Placed)
    return Placed.takeError();
  auto &[Flow, Fitting, Unfitting] = *Placed;
  const ElfFile &File = Graphs.program().file();
  StringRef Remedy = "name the binary that the profile was made of";
  if (Unfitting > Fitting)
    return fail(formatv("{0}: the profile does not fit the code of '{1}'",
                        Input.name(), File.path()),
                Remedy);
  if (!Fitting)
    return fail(Input.name() + ": the profile has no counts",
                "record a workload that runs the binary for longer");
  const auto *Yaml = std::get_if<YamlProfile>(&*Text);
  if (Yaml && !Yaml->BuildId.empty() && !File.buildId().empty() &&
      !Graphs.program().isOptimised() &&
      !StringRef(Yaml->BuildId).equals_insensitive(File.buildId().toHex()))
    Warnings.push_back({formatv("{0}: the profile is of another build than "
                                "'{1}', so counts may be misplaced",
                                Input.name(), File.path()),
                        Remedy.str()});

  Verdict Quality;
  Quality.Source = formatv("{0} profile of {1}", Yaml ? "a YAML" : "an fdata",
                           Flow.hasIpSamples() ? "IP samples" : "branches");
  Quality.Explanation =
      "A profile keeps only sums, so it cannot show whether there was enough "
      "data, what was lost, or how much ran outside the binary. Report on the "
      "recording for that.";
  if (Unfitting)
    Quality.Dropped.emplace_back("counts that do not fit the code", Unfitting);
  bool HasMispredicts =
      std::ranges::any_of(Flow.Branches, &EdgeCount::Mispredicted);
  return ReportInput{std::move(Flow), Quality, HasMispredicts, Unfitting};
}

Expected<ReportInput> readReportInput(const InputFile &File, GraphSet &Graphs,
                                      const ReportOptions &Options,
                                      std::vector<Diagnostic> &Warnings) {
  if (isTextProfile(File.kind()))
    return readText(File, Graphs, Warnings);
  Expected<InputCounts> Counts =
      readCounts({&File, 1},
                 {.Use = SampleUse::Either,
                  .Salvage = Options.Salvage,
                  .SplitsHalves = !Options.SecondInput},
                 Warnings);
  if (!Counts)
    return Counts.takeError();
  Expected<BinaryProfile> Profile =
      profileBinary(Graphs, *Counts, {Options.Match}, Warnings);
  if (!Profile)
    return locate(File.name(), Profile.takeError());

  const Stats &Totals = Counts->Sum.Totals;
  Verdict Quality{assessCompleteness(*Profile, *Counts, {Options.Match}),
                  llvm::join(Counts->Sources, ", "),
                  Totals.Samples,
                  std::nullopt,
                  Counts->LostRecords,
                  double(Profile->EntriesInside) / double(Totals.Entries)};
  for (const auto &List :
       {listDropped(Counts->Sum), Profile->original().Stats.dropped()})
    for (auto [What, Count] : List)
      Quality.Dropped.emplace_back(What, Count);
  if (Counts->Split && Counts->Split->Lookaheads)
    Quality.Lookaheads = Counts->Split->Lookaheads;
  ReportInput Input{std::move(Profile->Flow), Quality, Totals.HasPredictions};
  if (Profile->Translated)
    Input.AsRun = std::exchange(Input.Profile, std::move(*Profile->Translated));
  return Input;
}

} // namespace zbrs
