//===- TrainingRuns.h - Repeats a run, until Ctrl-C -----------------------===//

#ifndef ZBRS_LIB_WORKLOAD_TRAININGRUNS_H
#define ZBRS_LIB_WORKLOAD_TRAININGRUNS_H

#include "zbrs/Workload/Training.h"

namespace zbrs {

class TrainingRuns {
public:
  TrainingRuns(const TrainingOptions &Options, const JobHooks &Hooks)
      : Options(Options), Hooks(Hooks) {}

  /// Calls \p RunOnce with each run's number, from 1. Unless NeedsWholeTraining
  /// is set, the first Ctrl-C only ends the loop: the interrupt is cleared, and
  /// any error of the interrupted run is dropped.
  /// After the runs that were asked for, it goes on while \p WantsMore agrees.
  Error repeat(llvm::function_ref<Error(uint64_t)> RunOnce,
               llvm::function_ref<bool()> WantsMore = nullptr);

  /// Calls \p Wait, which waits for the SignalRelay's child. Ends the child if
  /// it lingers after a signal, and kills it as soon as \p IsPointless is true.
  void supervise(llvm::function_ref<void()> Wait,
                 llvm::function_ref<bool()> IsPointless);

  bool wasCutShort() const { return WasCutShort; }

private:
  void noticeCtrlC();

  const TrainingOptions &Options;
  const JobHooks &Hooks;
  bool WasCutShort = false;
};

/// Turns the \p Fault of a training run into an error message with advice.
Diagnostic describeTrainingFault(const RunFault &Fault);

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_TRAININGRUNS_H
