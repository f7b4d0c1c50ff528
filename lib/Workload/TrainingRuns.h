//===- TrainingRuns.h - Repeats a run, until Ctrl-C -----------------------===//

#ifndef ZBRS_LIB_WORKLOAD_TRAININGRUNS_H
#define ZBRS_LIB_WORKLOAD_TRAININGRUNS_H

#include "zbrs/Workload/Training.h"

namespace zbrs {

class TrainingRuns {
public:
  TrainingRuns(const TrainingOptions &Options, const JobHooks &Hooks)
      : Options(Options), Hooks(Hooks) {}

  /// Calls \p RunOnce with each run's number, from 1. The first Ctrl-C ends the
  /// runs and is then forgotten, with any error of the run that it met, unless
  /// the whole training is needed.
  Error repeat(llvm::function_ref<Error(uint64_t)> RunOnce);

  /// Calls \p Wait, which waits for the child of the SignalRelay. Sees that the
  /// child ends soon after a signal, and at once when \p IsPointless.
  void supervise(llvm::function_ref<void()> Wait,
                 llvm::function_ref<bool()> IsPointless);

  bool wasCutShort() const { return WasCutShort; }

private:
  void noticeCtrlC();

  const TrainingOptions &Options;
  const JobHooks &Hooks;
  bool WasCutShort = false;
};

/// Words \p Fault for a run that was to be trained on.
Diagnostic describeTrainingFault(const RunFault &Fault);

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_TRAININGRUNS_H
