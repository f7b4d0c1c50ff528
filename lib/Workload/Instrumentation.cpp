//===- Instrumentation.cpp - Counts the workload's branches ---------------===//

#include "ProcessCensus.h"
#include "ProfileInbox.h"
#include "TrainingRuns.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/SignalRelay.h"
#include "zbrs/Workload/Substitution.h"

#include "llvm/Support/FileSystem.h"

#include <deque>
#include <future>

namespace zbrs {

namespace {

class InstrumentedTrainer {
public:
  InstrumentedTrainer(const TrainingOptions &Options, Harness &Runs,
                      std::span<const Overlay> Copies)
      : Options(Options), Runs(Runs), Copies(Copies) {}

  Expected<Training> run(Instrumenter Instrument);

private:
  Expected<Substitution> substitute(bool IsInstrumented) const;
  Error blame(const RunFault &Fault) const;
  Error countOnce(const Substitution &Counting, uint64_t Run);

  const TrainingOptions &Options;
  Harness &Runs;
  std::span<const Overlay> Copies;
  TrainingRuns Repeats{Options, Runs.Hooks};
  std::deque<ProfileInbox> Inboxes; ///< One for each binary.
  std::vector<ProcessCensus> Censuses{Copies.size()};
  double FirstCpuSeconds = 0;
};

} // namespace

constexpr StringRef Requester = "the instrument source";

Expected<Substitution>
InstrumentedTrainer::substitute(bool IsInstrumented) const {
  std::vector<Overlay> Files;
  for (const auto &[Copy, Original] : Copies)
    Files.push_back({IsInstrumented ? Copy : Original, Original});
  return Substitution::create(Runs, std::move(Files),
                              {Requester.str(), "has counted nothing",
                               IsInstrumented ? "instrumented" : "original"},
                              /*NeedsAll=*/false);
}

Error InstrumentedTrainer::blame(const RunFault &Fault) const {
  Expected<Substitution> Original = substitute(/*IsInstrumented=*/false);
  Expected<RunEnd> Control =
      Original ? Original->run({}) : Original.takeError();
  if (!Control)
    llvm::consumeError(Control.takeError());
  else if (Control->Fault)
    if (Error Err = Original->checkIsHarmless(*Control->Fault))
      return Err;
  Diagnostic Cause = describeTrainingFault(Fault);
  return fail("with the instrumented binary, " + Cause.Message,
              Control && !Control->Fault
                  ? "it succeeds with the original; see that it keeps "
                    "its view of TMPDIR, where the counts are written"
                  : Cause.Note);
}

Error InstrumentedTrainer::countOnce(const Substitution &Counting,
                                     uint64_t Run) {
  Runs.Hooks.OnStep(formatv("counting run {0} of {1}", Run, Options.Runs));
  std::atomic<bool> IsOver = false;
  std::vector<std::future<Error>> Receiving;
  Receiving.reserve(Inboxes.size());
  for (ProfileInbox &Inbox : Inboxes)
    Receiving.push_back(withSignalsBlocked([&] {
      return std::async(std::launch::async, &ProfileInbox::receive, &Inbox,
                        std::cref(IsOver));
    }));
  std::vector<std::future<void>> Observing;
  for (size_t I = 0; I < Copies.size(); ++I) {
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

/// Writes the instrumented binary \p Contents to \p Copy, and to the inbox for
/// processes that have changed user. llvm-bolt's command line is public, so it
/// got a placeholder for the secret path of \p Inbox; that is patched here.
static Error writeCopy(llvm::SmallString<0> Contents, const std::string &Copy,
                       const ProfileInbox &Inbox) {
  namespace fs = llvm::sys::fs;
  std::string Prefix = Inbox.prefix(), Placeholder = Inbox.placeholder();
  for (size_t At = 0; (At = Contents.find(Placeholder, At)) != StringRef::npos;
       At += Prefix.size())
    llvm::copy(Prefix, Contents.begin() + At);
  for (const auto &[Path, Permissions] :
       {std::pair(Copy, fs::owner_all), std::pair(Prefix, fs::all_read)}) {
    if (Error Err = writeAtomically(Path, Contents))
      return Err;
    if (std::error_code Code = fs::setPermissions(Path, Permissions))
      return failErrno(Code.value(), "cannot write '" + Path + "'");
  }
  return Error::success();
}

Expected<Training> InstrumentedTrainer::run(Instrumenter Instrument) {
  for (const Overlay &Each : Copies)
    if (Error Err = Substitution::check(Runs, Each.Place, Requester))
      return Err;
  for (auto [Index, Each] : llvm::enumerate(Copies)) {
    ProfileInbox &Inbox = Inboxes.emplace_back();
    if (Error Err = Inbox.open())
      return Err;
    auto Contents = Instrument(Index, Inbox.placeholder());
    if (Error Err = Contents ? writeCopy(std::move(*Contents), Each.File, Inbox)
                             : Contents.takeError())
      return Err;
  }
  Expected<Substitution> Counting = substitute(/*IsInstrumented=*/true);
  if (!Counting)
    return Counting.takeError();
  if (Error Err = Repeats.repeat(
          [&](uint64_t Run) { return countOnce(*Counting, Run); }))
    return Err;
  Training Result{.WasCutShort = Repeats.wasCutShort()};

  if (llvm::none_of(Inboxes, std::mem_fn(&ProfileInbox::received))) {
    if (Result.WasCutShort)
      noteInterrupt(SIGINT);
    return fail(
        formatv("no process wrote a profile of '{0}'", Copies.front().Place),
        "the workload must run the binary's code in a process that exits: "
        "not one that ends by exec, or by a signal that it raises itself");
  }
  for (auto [Each, Census] : llvm::zip(Copies, Censuses))
    if (Error Err = Census.check(Each.Place))
      return Err;
  for (auto [Each, Inbox] : llvm::zip(Copies, Inboxes))
    if (std::optional<FdataProfile> &Sum = Result.Counted.emplace_back();
        Inbox.received()) {
      Runs.Hooks.OnStep(
          formatv("{0}profile: the counts of {1:N} process{2} that exited",
                  Copies.size() > 1 ? Each.Place + ": " : "", Inbox.received(),
                  Inbox.received() == 1 ? "" : "es"));
      Sum = std::move(Inbox).sum();
    }
  return Result;
}

Expected<Training> countBranches(const TrainingOptions &Options, Harness &Runs,
                                 std::span<const Overlay> Copies,
                                 Instrumenter Instrument) {
  if (Options.Sampling.hasRate() || Options.Overhead)
    Runs.Hooks.OnWarning(
        {"the instrument source counts every branch, and has no rate",
         "leave out " + Setting::Period + ", " + Setting::Frequency + " and " +
             Setting::Overhead});
  return InstrumentedTrainer(Options, Runs, Copies).run(Instrument);
}

} // namespace zbrs
