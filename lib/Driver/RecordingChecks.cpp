//===- RecordingChecks.cpp - Whether a recording can give a profile -------===//

#include "RecordingChecks.h"

namespace zbrs {

static bool hasEvent(const EventTable &Events, StackKind Kind) {
  for (size_t I = 0; I < Events.size(); ++I)
    if (stackKindOf(Events[I]) == Kind)
      return true;
  return false;
}

Error checkHasBranches(const FoldedRecording &Recording) {
  const Stats &Totals = Recording.Totals;
  if (Totals.Counted || Totals.Unmapped)
    return Error::success();

  const EventTable &Events = *Recording.Info.Events;
  StringRef Remedy = "record with zbrs-record, or with 'perf record -j any,u'";
  if (Events.size() != 0 && !hasEvent(Events, StackKind::AllTaken)) {
    if (hasEvent(Events, StackKind::Calls))
      return fail("the branch stacks were recorded in call-stack mode, which "
                  "keeps only the open calls",
                  Remedy);
    if (hasEvent(Events, StackKind::Filtered))
      return fail("the branch stacks were filtered by kind of branch, so they "
                  "do not show which code ran",
                  Remedy);
    return fail("the recording has no branch stacks", Remedy);
  }
  if (Totals.Samples == Totals.SamplesWithoutStack)
    return fail("the recording has no samples",
                "record a workload that runs for longer");
  if (Totals.Kernel)
    return fail("the branch stacks hold only kernel code", Remedy);
  return fail("every branch stack is empty",
              "the machine that recorded has no working branch hardware; "
              "zbrs-record does without");
}

} // namespace zbrs
