//===- StepSampler.cpp - Takes stacks by following a thread ---------------===//

#include "StepSampler.h"

namespace zbrs {

bool StepSampler::begin(Tracee Thread) {
  pid_t Tid = Thread.tid();
  Clock.suspend(Tid);
  Log.updateMappings(Tid);
  Stepper &Steps =
      Steppers.try_emplace(Tid, Thread, Log.memory(Tid)).first->second;
  if (auto Entry = EntryPoints.extract(Tid); Entry && Entry.mapped())
    Steps.skipTo(*Entry.mapped());
  return true;
}

void StepSampler::end(pid_t Tid) {
  if (!Steppers.erase(Tid))
    return;
  Log.closeStack(Tid);
  Clock.resume(Tid);
}

void StepSampler::note(pid_t Tid, const Progress &Outcome) {
  bool IsFull =
      Outcome.Branch && Log.addBranch(Tid, *Outcome.Branch) == Options.Depth;
  if (Outcome.MayHaveMapped)
    Log.updateMappings(Tid);
  if (!IsFull && !Outcome.IsGap)
    return;
  if (Options.EveryBranch)
    Log.closeStack(Tid);
  else
    end(Tid);
}

bool StepSampler::claimSignal(pid_t Tid, int Signal) {
  if (!follows(Tid))
    return false;
  Progress Outcome = Steppers.at(Tid).onSignal(Signal);
  note(Tid, Outcome);
  if (Outcome.IsSignal)
    end(Tid);
  return !Outcome.IsSignal;
}

void StepSampler::onSystemCallStop(pid_t Tid) {
  Progress Outcome = Steppers.at(Tid).onSystemCallStop();
  // While it slept, threads that run freely may have mapped code too.
  Outcome.MayHaveMapped |= !Options.EveryBranch;
  note(Tid, Outcome);
}

void StepSampler::onExec(pid_t Pid) {
  if (follows(Pid))
    Steppers.at(Pid).forgetSignalMask();
  onExit(Pid);
  if (Options.SkipLoader)
    EntryPoints[Pid] = proc::readEntryPoint(Pid);
}

void StepSampler::onExit(pid_t Tid) {
  Steppers.erase(Tid);
  EntryPoints.erase(Tid);
}

} // namespace zbrs
