//===- Main.cpp - Makes a binary faster for a workload --------------------===//

#include "OptimizeFlags.h"
#include "Resources.h"
#include "WorkloadReport.h"

#include "zbrs/Report/RenderHtml.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/ADT/Statistic.h"

using namespace zbrs;

static void report(const Console &Out, const Coverage &Layout,
                   const std::string &Prefix) {
  auto List = [&](StringRef Fate, llvm::ArrayRef<ListedFunction> Functions,
                  double LeastShare) {
    constexpr size_t MaxListed = 5;
    for (const auto &[Name, Share, Reason] : Functions.take_front(MaxListed))
      if (Share >= LeastShare)
        Out.say(Prefix + formatv("{0}: {1}, with {2:P1}: {3}", Fate, Name.Short,
                                 Share, Reason));
  };
  Out.say(Prefix + formatv("moved {0}, with {1:P1} of the profile; laid out "
                           "the blocks of {2:N}, with {3:P1}",
                           countOf(Layout.MovedFunctions, "function"),
                           Layout.MovedShare, Layout.LaidOutFunctions,
                           Layout.LaidOutShare));
  List("not moved", Layout.Unmoved, 0.001);
  List("only moved", Layout.OnlyMoved, 0.005);
  if (!Layout.MovedFunctions)
    Out.warn({Prefix + "no function was moved, so the output is no faster",
              "keep the original"});
  Out.say(Prefix + formatv("size: {0:N} bytes before, {1:N} after; stripped, "
                           "about {2:N} and {3:N}",
                           Layout.SizeBefore, Layout.SizeAfter,
                           Layout.StrippedBefore, Layout.StrippedAfter));
  Out.say(Prefix + formatv("proven to behave as before: {0}, with {1}",
                           countOf(Layout.ProvenFunctions, "function"),
                           countOf(Layout.ProvenInstructions, "instruction")));
  List("not proven", Layout.Unproven, 0);
  if (Layout.UnprovenFunctions)
    Out.warn({Prefix + "the proof does not cover " +
                  countOf(Layout.UnprovenFunctions, "function"),
              "test the output, as with --verify, or leave out that flag"});
}

static void renderPage(const Console &Out, const OptimizeOptions &Options,
                       BinaryReport &Report,
                       const std::optional<Verification> &Verified,
                       raw_ostream &OS) {
  if (std::optional<Rewriting> &Rewritten = Report.Rewritten) {
    Coverage &Moves = Rewritten->Moves;
    for (ListedFunction &Each :
         llvm::concat<ListedFunction>(Moves.Unmoved, Moves.Unproven))
      Each.Reason = Out.spell(Each.Reason);
    for (std::string &Step : Rewritten->NextSteps)
      Step = Out.spell(Step);
    if (Verified)
      Rewritten->Timings = describeTimings(*Verified, Options.Workload);
    if (Options.Binaries.size() > 1)
      for (auto &[What, Outcome] : Rewritten->Timings)
        What +=
            formatv(", of all {0} binaries together", Options.Binaries.size());
  }
  renderHtml(Report, OS);
}

static llvm::json::Value toJson(const Console &Out,
                                const OptimizeOptions &Options,
                                const OptimizeResult &Result) {
  using namespace llvm::json;
  Array Binaries;
  for (auto [Paths, Layout, Quality] :
       llvm::zip(Options.Binaries, Result.Layouts, Result.Verdicts)) {
    Object Entry{{"input", asUnicode(Paths.Input)},
                 {"output", asUnicode(Paths.Output)},
                 {"data", nameOf(Quality.Amount.Data)},
                 {"layout", nullptr}};
    if (Layout)
      Entry["layout"] =
          Object{{"moved_functions", Layout->MovedFunctions},
                 {"moved_share", Layout->MovedShare},
                 {"laid_out_functions", Layout->LaidOutFunctions},
                 {"laid_out_share", Layout->LaidOutShare},
                 {"proven_functions", Layout->ProvenFunctions},
                 {"unproven_functions", Layout->UnprovenFunctions},
                 {"size_before", Layout->SizeBefore},
                 {"size_after", Layout->SizeAfter},
                 {"stripped_before", Layout->StrippedBefore},
                 {"stripped_after", Layout->StrippedAfter}};
    Binaries.push_back(std::move(Entry));
  }
  Array Steps;
  for (const std::string &Step : Result.NextSteps)
    Steps.push_back(asUnicode(Out.spell(Step)));
  return Object{{"binaries", std::move(Binaries)},
                {"next_steps", std::move(Steps)},
                {"verification", Result.Verified
                                     ? toJson(*Result.Verified, *Options.Verify)
                                     : Value(nullptr)}};
}

static Error run(const Console &Out, int Argc, char **Argv) {
  Expected<std::optional<OptimizeOptions>> Parsed = parseFlags(Argc, Argv);
  if (!Parsed || !*Parsed)
    return Parsed.takeError();
  OptimizeOptions &Options = **Parsed;
  if (std::optional<Diagnostic> Warning =
          warnOfCompilerName(Options.Binaries.front().SavedProfile))
    Out.warn(*Warning);
  if (Options.IsInPlace)
    skipOptimised(Options);
  for (const std::string &Path : Options.Skipped)
    Out.say(Path + " is already optimised, and stays as it is");
  if (Options.ShowsStatistics)
    llvm::EnableStatistics(/*DoPrintOnExit=*/false);
  SignalRelay Relay(SignalRelay::Policy::EndJob);
  Expected<OptimizeResult> Result =
      optimize(Options, printTo(Out),
               std::bind_front(renderPage, std::cref(Out), std::cref(Options)));
  for (auto [Name, Value] : llvm::GetStatistics())
    Out.say(formatv("{0}: {1}", Name, Value));
  if (!Result)
    return Result.takeError();
  if (Error Err = writeJson(Options.JsonPath, toJson(Out, Options, *Result)))
    return Err;
  if (Options.Binaries.empty() && Options.Verify)
    Out.warn({"nothing was verified or timed, as no plain file is left",
              "to check an optimised file, give it and its original to "
              "zbrs-compare"});
  if (Options.Binaries.empty())
    return Error::success();
  if (Result->Verified && !Result->Verified->passes(*Options.Verify)) {
    report(Out, *Result->Verified, Options.Workload);
    return checkSpeedup(*Result->Verified, *Options.Verify);
  }
  if (!Options.Rewrites) {
    Out.say("next: compile again, with the same flags and " +
            Options.SavedFormat->spellUse(Options.CompilerProfile));
    return Error::success();
  }
  for (auto [Paths, Layout] : llvm::zip(Options.Binaries, Result->Layouts)) {
    if (Layout)
      report(Out, *Layout,
             Options.Binaries.size() > 1 ? Paths.Input + ": " : "");
    Out.say("wrote " + Paths.Output);
  }
  if (Result->Verified)
    report(Out, *Result->Verified, Options.Workload);
  else
    Out.say("the output has not been run; --verify checks it and times it");
  if (Result->Verified && Result->Verified->Elapsed.High < 1)
    Out.warn({"the optimised binary is slower on this workload",
              "keep the original, or record more with --runs"});
  for (auto [Paths, Report] : llvm::zip(Options.Binaries, Result->Reports))
    if (Report)
      Out.say("wrote " + Paths.Page);
  for (const std::string &Step : Result->NextSteps)
    Out.say("next: " + Step);
  return Error::success();
}

int main(int Argc, char **Argv) {
  Console Out(Tool);
  continueUnderReaper(Out);
  exitOnFatalFault(Tool);
  return finishJob(Out, run(Out, Argc, Argv));
}
