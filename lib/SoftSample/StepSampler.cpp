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

void StepSampler::note(pid_t Tid, const Progress &Made) {
  bool IsFull =
      Made.Branch && Log.addBranch(Tid, *Made.Branch) == Options.Depth;
  if (Made.MayHaveMapped)
    Log.updateMappings(Tid);
  if (!IsFull && !Made.IsGap)
    return;
  if (Options.EveryBranch)
    Log.closeStack(Tid);
  else
    end(Tid);
}

bool StepSampler::claimSignal(pid_t Tid, int Signal) {
  if (!follows(Tid))
    return false;
  Progress Made = Steppers.at(Tid).onSignal(Signal);
  note(Tid, Made);
  if (Made.IsSignal)
    end(Tid);
  return !Made.IsSignal;
}

void StepSampler::onSystemCallStop(pid_t Tid) {
  Progress Made = Steppers.at(Tid).onSystemCallStop();
  // While it slept, threads that run freely may have mapped code too.
  Made.MayHaveMapped |= !Options.EveryBranch;
  note(Tid, Made);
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
