//===- RecordingChecks.cpp - Whether a recording can give a profile -------===//

#include "RecordingChecks.h"

#include "zbrs/PerfData/EventRole.h"

namespace zbrs {

static bool hasEvent(const RecordingInfo &Info, BranchData Kind) {
  for (size_t I = 0; I < Info.Events->size(); ++I)
    if (roleOf(Info, I).Branches == Kind)
      return true;
  return false;
}

static Error failNoSamples(const Stats &Totals) {
  if (Totals.OtherSamples)
    return fail("no sample is of a process that " + Setting::Pids + " names",
                "leave the flag out, or list the ids with '" +
                    Setting::StackList + "'");
  return fail("the recording has no samples",
              "record a workload that runs for longer");
}

static Error failUnmappedKernel(StringRef Message, StringRef Remedy) {
  return fail(
      Message + ", and the recording does not say where that lay",
      Remedy + "\nfor the kernel's profile, record with " + Setting::Kernel +
          "; perf must be able to read the addresses in /proc/kallsyms, as "
          "root and with kernel.kptr_restrict below 2");
}

Error checkHasSamples(const FoldedRecording &Recording) {
  const Stats &Totals = Recording.Totals;
  if (Totals.Counted || Totals.Unmapped)
    return Error::success();
  if (Totals.Kernel)
    return failUnmappedKernel(
        "every sample is in the kernel",
        "record a workload that spends time in its own code");
  return failNoSamples(Totals);
}

Error checkHasBranches(const FoldedRecording &Recording) {
  const Stats &Totals = Recording.Totals;
  if (Totals.Counted || Totals.Unmapped)
    return Error::success();

  const RecordingInfo &Info = Recording.Info;
  StringRef Remedy = "record with zbrs-record, or with 'perf record -j any,u'";
  if (hasEvent(Info, BranchData::AllTaken) || Info.Events->size() == 0) {
    if (Totals.Samples == Totals.UnusedSamples + Totals.Loads)
      return failNoSamples(Totals);
  } else if (hasEvent(Info, BranchData::Single)) {
    return fail("no IBS sample is of a branch in user code",
                "record for longer, and without " + Setting::LoadLatency);
  } else if (hasEvent(Info, BranchData::Calls)) {
    return fail("the branch stacks were recorded in call-stack mode, which "
                "keeps only the open calls",
                Remedy);
  } else if (hasEvent(Info, BranchData::Filtered)) {
    return fail("the branch stacks were filtered by kind of branch, so they "
                "do not show which code ran",
                Remedy);
  } else {
    return fail("the recording has no branch stacks",
                Remedy + "\nor pass " + Setting::IpSamples +
                    " for a weaker profile of IP samples");
  }
  if (Totals.Kernel)
    return failUnmappedKernel("the branch stacks hold only kernel code",
                              "for a program's profile, " + Remedy.str());
  return fail("every branch stack is empty",
              "the machine that recorded has no working branch hardware; "
              "zbrs-record does without");
}

} // namespace zbrs
