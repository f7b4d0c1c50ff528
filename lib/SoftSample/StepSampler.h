//===- StepSampler.h - Takes stacks by following a thread -----------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_STEPSAMPLER_H
#define ZBRS_LIB_SOFTSAMPLE_STEPSAMPLER_H

#include "Sampler.h"
#include "Schedule.h"
#include "Stepper.h"
#include "TraceWriter.h"

namespace zbrs {

class StepSampler final : public Sampler {
public:
  StepSampler(const SoftOptions &Options, TraceWriter &Log, Schedule &Clock)
      : Options(Options), Log(Log), Clock(Clock) {}

  bool begin(Tracee Thread) override;
  bool follows(pid_t Tid) const override { return Steppers.contains(Tid); }
  bool awaitsTrap(pid_t Tid) const override {
    return follows(Tid) && Steppers.at(Tid).awaitsTrap();
  }
  void advance(pid_t Tid) override { Steppers.at(Tid).advance(); }
  void end(pid_t Tid) override;
  bool claimSignal(pid_t Tid, int Signal) override;
  void onSystemCallStop(pid_t Tid) override;
  void onExec(pid_t Pid) override;
  void onExit(pid_t Tid) override;

private:
  void note(pid_t Tid, const Progress &Outcome);

  const SoftOptions &Options;
  TraceWriter &Log;
  Schedule &Clock;
  std::map<pid_t, Stepper> Steppers;
  /// The first stack of each of these threads is to begin only there.
  std::map<pid_t, std::optional<uint64_t>> EntryPoints;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_STEPSAMPLER_H
