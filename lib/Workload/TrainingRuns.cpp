//===- TrainingRuns.cpp - Repeats a run, until Ctrl-C ---------------------===//

#include "TrainingRuns.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Support/SignalRelay.h"

#include <semaphore>
#include <thread>

namespace zbrs {

void TrainingRuns::noticeCtrlC() {
  if (countCtrlC() && !Options.NeedsWholeTraining &&
      !std::exchange(WasCutShort, true))
    Hooks.OnStep("Ctrl-C has ended the training; another ends the job");
}

Error TrainingRuns::repeat(llvm::function_ref<Error(uint64_t)> RunOnce,
                           llvm::function_ref<bool()> WantsMore) {
  if (Error Err = checkInterrupt())
    return Err;
  for (uint64_t Run = 1;
       !WasCutShort && (Run <= Options.Runs || (WantsMore && WantsMore()));
       ++Run) {
    Error Err = RunOnce(Run);
    noticeCtrlC();
    if (countCtrlC() > (Options.NeedsWholeTraining ? 0 : 1)) {
      noteInterrupt(SIGINT);
    } else if (WasCutShort &&
               llvm::is_contained({0, SIGINT}, pendingInterrupt())) {
      llvm::consumeError(std::move(Err));
      noteInterrupt(0);
      break;
    }
    if (Err)
      return Err;
  }
  return checkInterrupt();
}

void TrainingRuns::supervise(llvm::function_ref<void()> Wait,
                             llvm::function_ref<bool()> IsPointless) {
  using namespace std::chrono_literals;
  constexpr auto Step = 50ms;
  constexpr std::chrono::milliseconds UntilTerm = 3s, UntilKill = 13s;
  std::binary_semaphore IsOver(0);
  unsigned EarlierRequests = countEndRequests();
  bool WasForced = false;
  auto Supervise = [&] {
    using Clock = std::chrono::steady_clock;
    Clock::time_point Undisturbed = Clock::now();
    for (bool HasSentTerm = false; !IsOver.try_acquire_for(Step);) {
      noticeCtrlC();
      pid_t Child = SignalRelay::child();
      bool IsToEnd = countEndRequests() != EarlierRequests;
      if (!Child || (!IsToEnd && !countCtrlC()))
        Undisturbed = Clock::now();
      Clock::duration Waited = Clock::now() - Undisturbed;
      if (!Child)
        continue;
      WasForced |= IsToEnd && Waited >= UntilTerm;
      if (Waited >= UntilKill || countCtrlC() > 1 || IsPointless())
        killTree(Child);
      else if (Waited >= UntilTerm && !std::exchange(HasSentTerm, true))
        for (pid_t Pid : proc::listTrees({Child}))
          ::kill(Pid, SIGTERM);
    }
  };
  std::thread Supervisor =
      withSignalsBlocked([&] { return std::thread(Supervise); });
  Wait();
  IsOver.release();
  Supervisor.join();
  if (WasForced)
    noteInterrupt(lastSignal());
  noticeCtrlC();
}

Diagnostic describeTrainingFault(const RunFault &Fault) {
  return {formatv("the {0} '{1}' {2}", Fault.Party, Fault.Command, Fault.What),
          Fault.LastWords + (Fault.Remedy.empty()
                                 ? "a failed run would train the wrong code; "
                                   "give a command that exits with status 0"
                                 : Fault.Remedy)};
}

} // namespace zbrs
