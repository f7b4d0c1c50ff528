//===- SoftSample.cpp - Branch stacks without a PMU -----------------------===//

#include "Launch.h"
#include "Sources.h"

#include <csignal>
#include <sys/prctl.h>

namespace zbrs {

perf::EventDescription describeSoftEvent(const SoftOptions &Options) {
  perf_event_attr Attr{};
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = PERF_COUNT_SW_TASK_CLOCK;
  Attr.sample_period = Options.EveryBranch ? 1 : Options.periodInNanoseconds();
  Attr.sample_type = perf::Writer::StackSampleType |
                     (Options.WeightUnit ? PERF_SAMPLE_WEIGHT : 0);
  Attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY |
                            PERF_SAMPLE_BRANCH_NO_FLAGS |
                            PERF_SAMPLE_BRANCH_NO_CYCLES;
  Attr.exclude_kernel = Attr.exclude_hv = Attr.inherit = true;
  Attr.mmap = Attr.mmap2 = Attr.build_id = true;
  Attr.comm = Attr.comm_exec = Attr.task = Attr.sample_id_all = true;
  Attr.use_clockid = true;
  Attr.clockid = CLOCK_MONOTONIC;
  return {"task-clock:u", Attr, {}};
}

Expected<SoftResult> traceWorkload(const TraceTarget &Targets,
                                   const SoftOptions &Options,
                                   perf::Writer &Out, Monitor &Watch,
                                   llvm::function_ref<void()> OnStart) {
  if (Error Err = checkSchedStat())
    return Err;
  struct sigaction Earlier = {}; // Alarm replaces the SIGALRM handler.
  ::sigaction(SIGALRM, nullptr, &Earlier);
  // As a subreaper, this process remains an ancestor of any daemon, so it can
  // still find the daemon and Yama still lets it attach.
  ::prctl(PR_SET_CHILD_SUBREAPER,
          Options.Interprets && Targets.recordsProgram());
  Expected<SoftResult> Result =
      Options.Interprets
          ? sampleAhead(Targets, Options, Out, Watch, OnStart)
          : traceSteps(*Targets.Program, Options, Out, Watch, OnStart);
  ::prctl(PR_SET_CHILD_SUBREAPER, 0);
  ::sigaction(SIGALRM, &Earlier, nullptr);
  return Result;
}

} // namespace zbrs
