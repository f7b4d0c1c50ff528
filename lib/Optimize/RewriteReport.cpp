//===- RewriteReport.cpp - The report of what llvm-bolt has done ----------===//

#include "RewriteReport.h"

#include "zbrs/Report/ReportBuilder.h"
#include "zbrs/Report/SourcePlaces.h"

namespace zbrs {

static Verdict describeProfile(const Job &Ctx, const TrainedProfile &Profile) {
  if (Profile.Quality)
    return *Profile.Quality;
  if (Ctx.Paths.Profile.empty())
    return {{Completeness::Amount::Enough,
             "Counters have seen every branch of the workload."}};
  return {{.Explanation = "A profile keeps only sums, so it cannot show "
                          "whether there was enough data."}};
}

Expected<BinaryReport> reportRewrite(const Job &Ctx,
                                     const TrainedProfile &Profile,
                                     const Coverage &Moves) {
  GraphSet Graphs(Ctx.program());
  Expected<PlacedProfile> Placed = placeProfile(Profile, Graphs);
  if (!Placed)
    return Placed.takeError();
  Expected<LoadedBinary> Output = LoadedBinary::open(Ctx.Candidate);
  if (!Output)
    return Output.takeError();
  bool HasNote = Output->file().findSection(BatSectionName);
  if (!HasNote)
    Ctx.Hooks.OnWarning({"the page lacks the new layout, as the output has no "
                         "address translation note",
                         "leave out " + Setting::BoltArg + "=--enable-bat=0"});
  else if (Error Err = Output->load(/*AllowStripped=*/false))
    return Err;

  BinaryReport Report{
      .BinaryPath = Ctx.Paths.Input,
      .InputPath = Ctx.Paths.Profile,
      .Quality = describeProfile(Ctx, Profile),
      .HasMispredicts =
          std::ranges::any_of(Placed->Flow.Branches, &EdgeCount::Mispredicted),
      .Rewritten = Rewriting{.OutputPath = Ctx.Paths.Output, .Moves = Moves}};
  if (Error Err = addProfile(Placed->Flow, Ctx.Options.PageDepth, Report,
                             HasNote ? &Output->graphs().program() : nullptr))
    return Err;
  if (Error Err = addSourcePlaces(Report, Ctx.Options.DebugDirectories,
                                  Ctx.Options.ReportsSourceText))
    Ctx.Hooks.OnWarning(
        takeDiagnostic(locate("the page lacks source lines", std::move(Err))));
  return Report;
}

} // namespace zbrs
