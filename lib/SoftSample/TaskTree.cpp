//===- TaskTree.cpp - Finds descendants without tracing them --------------===//

#include "TaskTree.h"

#include <unistd.h>

namespace zbrs {

/// Visits task \p Tid if it is in the tree. Returns false if it does not exist.
bool TaskTree::examine(pid_t Tid, Visitor Visit) {
  proc::TaskStatus Status = proc::readStatus(Tid);
  if (!Status.Pid)
    return false;
  if (Status.Pid == Tid) {
    if (Members.contains(Status.ParentPid) ||
        (TakesOrphans && Status.ParentPid == ::getpid()))
      Members.insert(Tid);
    else
      Members.erase(Tid); // An unrelated process may have reused the pid.
  }
  if (Members.contains(Status.Pid))
    Visit(Tid, Status);
  return true;
}

/// Lists the tree, and visits its threads whose ids are at least \p First.
void TaskTree::findAll(pid_t First, Visitor Visit) {
  std::vector<pid_t> Roots(Members.begin(), Members.end());
  if (TakesOrphans)
    Roots.push_back(::getpid());
  for (pid_t Pid : proc::listTrees(std::move(Roots)))
    if (Pid != ::getpid())
      Members.insert(Pid);
  LastSize = 0;
  for (pid_t Pid : Members)
    for (pid_t Tid : proc::listThreads(Pid)) {
      ++LastSize;
      if (Tid >= First)
        if (proc::TaskStatus Status = proc::readStatus(Tid); Status.Pid)
          Visit(Tid, Status);
    }
}

void TaskTree::findNew(Visitor Visit) {
  constexpr pid_t MaxUnborn = 2;
  // Probing an unused id costs an eighth as much as listing a task.
  pid_t MaxGap = 8 * (LastSize + 4);
  pid_t First = LastId + 1;
  LastId = proc::readLastTaskId();
  if (First == 1 || LastId < First - 1)
    return findAll(0, Visit);
  for (pid_t Tid : std::exchange(Unborn, {}))
    examine(Tid, Visit);
  if (LastId - First > MaxGap)
    return findAll(First, Visit);
  for (pid_t Tid = First; Tid <= LastId; ++Tid)
    if (!examine(Tid, Visit) && LastId - Tid < MaxUnborn)
      Unborn.push_back(Tid);
}

} // namespace zbrs
