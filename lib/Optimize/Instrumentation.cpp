//===- Instrumentation.cpp - Counts the workload's branches ---------------===//

#include "Instrumentation.h"

#include "ProcessCensus.h"
#include "ProfileInbox.h"
#include "TrainingRuns.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Harness/StandIn.h"
#include "zbrs/Support/SignalRelay.h"

#include <deque>
#include <future>

namespace zbrs {

namespace {

class BranchCounter {
public:
  BranchCounter(std::span<const Job> Jobs, Harness &Runs)
      : Jobs(Jobs), Runs(Runs) {}

  Expected<ProfileSet> run(const BoltProgram &Bolt);

private:
  Expected<StandIn> standIn(bool IsInstrumented) const;
  Error blame(const RunFault &Fault) const;
  Error countOnce(const StandIn &Counting, uint64_t Run);

  std::span<const Job> Jobs;
  Harness &Runs;
  TrainingRuns Repeats{Jobs.front().Options, Runs.Hooks};
  std::deque<ProfileInbox> Inboxes; ///< One for each job.
  std::vector<ProcessCensus> Censuses{Jobs.size()};
  double FirstCpuSeconds = 0;
};

} // namespace

constexpr StringRef Asker = "the instrument source";

Expected<StandIn> BranchCounter::standIn(bool IsInstrumented) const {
  std::vector<Overlay> Files;
  for (const Job &Ctx : Jobs)
    Files.push_back(
        {IsInstrumented ? Ctx.Candidate : Ctx.Paths.Input, Ctx.Paths.Input});
  return StandIn::create(Runs, std::move(Files),
                         {Asker.str(), "has counted nothing",
                          IsInstrumented ? "instrumented" : "original"},
                         /*NeedsAll=*/false);
}

Error BranchCounter::blame(const RunFault &Fault) const {
  Expected<StandIn> Original = standIn(/*IsInstrumented=*/false);
  Expected<RunEnd> Control =
      Original ? Original->run({}) : Original.takeError();
  if (!Control)
    llvm::consumeError(Control.takeError());
  else if (Control->Fault)
    if (Error Err = Original->checkMountIsHarmless(*Control->Fault))
      return Err;
  Diagnostic Cause = describeTrainingFault(Fault);
  return fail("with the instrumented binary, " + Cause.Message,
              Control && !Control->Fault
                  ? "it succeeds with the original; see that it keeps "
                    "its view of TMPDIR, where the counts are written"
                  : Cause.Note);
}

Error BranchCounter::countOnce(const StandIn &Counting, uint64_t Run) {
  Runs.Hooks.OnStep(
      formatv("counting run {0} of {1}", Run, Jobs.front().Options.Runs));
  std::atomic<bool> IsOver = false;
  std::vector<std::future<Error>> Receiving;
  Receiving.reserve(Inboxes.size());
  for (ProfileInbox &Inbox : Inboxes)
    Receiving.push_back(withSignalsBlocked([&] {
      return std::async(std::launch::async, &ProfileInbox::receive, &Inbox,
                        std::cref(IsOver));
    }));
  std::vector<std::future<void>> Observing;
  for (size_t I = 0; I < Jobs.size(); ++I) {
    Censuses[I].beginRun(Counting.files()[I].File);
    Observing.push_back(withSignalsBlocked([&] {
      return std::async(std::launch::async, &ProcessCensus::observe,
                        &Censuses[I], std::cref(IsOver));
    }));
  }
  std::optional<Expected<RunEnd>> End;
  Repeats.supervise(
      [&] {
        End = Counting.run(
            {.Stdout = "", .Stderr = "", .DecidesOnSignals = true});
      },
      [] { return false; });
  IsOver = true;
  Error Damage = Error::success();
  for (std::future<Error> &Each : Receiving)
    Damage = llvm::joinErrors(std::move(Damage), Each.get());
  Observing.clear();
  for (auto [Census, Inbox] : llvm::zip(Censuses, Inboxes))
    Census.endRun(Inbox.takeWriters());
  if (!*End || (*End)->Fault) {
    llvm::consumeError(std::move(Damage));
    return *End ? blame(*(*End)->Fault) : End->takeError();
  }

  double Seconds = (*End)->CpuSeconds;
  if (Run == 1)
    FirstCpuSeconds = Seconds;
  else if (Run == 2 && isIdle(Seconds, FirstCpuSeconds))
    Runs.Hooks.OnWarning(describeIdleRun("run 2", "the first"));
  return Damage;
}

static Expected<TrainedProfile> takeSum(const Job &Ctx, ProfileInbox &Inbox) {
  Ctx.Hooks.OnStep(
      formatv("profile: the counts of {0:N} process{1} that exited",
              Inbox.received(), Inbox.received() == 1 ? "" : "es"));
  FdataProfile Sum = std::move(Inbox).sum();
  Expected<TrainedProfile> Profile = storeProfile(Ctx, Sum);
  if (!Profile || !Ctx.Paths.SavesYaml)
    return Profile;
  GraphSet Graphs(Ctx.program());
  Expected<PlacedProfile> Placed = toFlow(std::move(Sum), Graphs);
  if (Error Err =
          Placed ? addYaml(Ctx, Placed->Flow, *Profile) : Placed.takeError())
    return Err;
  return Profile;
}

Expected<ProfileSet> BranchCounter::run(const BoltProgram &Bolt) {
  for (const Job &Ctx : Jobs)
    if (Error Err = StandIn::check(Runs, Ctx.Paths.Input, Asker))
      return Err;
  for (const Job &Ctx : Jobs) {
    ProfileInbox &Inbox = Inboxes.emplace_back();
    if (Error Err = Inbox.open())
      return Err;
    if (Error Err =
            writeInstrumented(Ctx, Bolt, Inbox.prefix(), Inbox.placeholder()))
      return Err;
  }
  Expected<StandIn> Counting = standIn(/*IsInstrumented=*/true);
  if (!Counting)
    return Counting.takeError();
  if (Error Err = Repeats.repeat(
          [&](uint64_t Run) { return countOnce(*Counting, Run); }))
    return Err;
  ProfileSet Result{.IsHardToRepeat = Repeats.wasCutShort()};

  if (llvm::none_of(Inboxes, std::mem_fn(&ProfileInbox::received))) {
    if (Result.IsHardToRepeat)
      noteInterrupt(SIGINT);
    return fail(
        formatv("no process wrote a profile of '{0}'",
                Jobs.front().Paths.Input),
        "the workload must run the binary's code in a process that exits: "
        "not one that ends by exec, or by a signal that it raises itself");
  }
  for (auto [Ctx, Census] : llvm::zip(Jobs, Censuses))
    if (Error Err = Census.check(Ctx.Paths.Input))
      return Err;
  for (auto [Ctx, Inbox] : llvm::zip(Jobs, Inboxes))
    if (std::optional<TrainedProfile> &Profile = Result.Profiles.emplace_back();
        Inbox.received())
      if (Error Err = takeSum(Ctx, Inbox).moveInto(Profile))
        return Err;
  return Result;
}

Expected<ProfileSet> countBranches(std::span<const Job> Jobs, Harness &Runs,
                                   const BoltProgram &Bolt) {
  return BranchCounter(Jobs, Runs).run(Bolt);
}

} // namespace zbrs
