//===- TaskTree.h - Finds descendants without tracing them ----------------===//
//
// The kernel hands out task ids in order and shows the last one. So only the
// ids since the last look need be read, however many tasks there are. If
// those ids are far more than the tasks, the tree is listed instead.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_TASKTREE_H
#define ZBRS_LIB_SOFTSAMPLE_TASKTREE_H

#include "zbrs/Collect/ProcFs.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <set>

namespace zbrs {

class TaskTree {
public:
  /// Takes a thread's id and status.
  using Visitor = llvm::function_ref<void(pid_t, const proc::TaskStatus &)>;

  /// With \p TakesOrphans, so are the later children of this process, which a
  /// subreaper gets when their parents end.
  TaskTree(std::span<const pid_t> Roots, bool TakesOrphans)
      : Members(Roots.begin(), Roots.end()), TakesOrphans(TakesOrphans) {}

  /// Visits the threads that have begun since the last call. The first call
  /// visits all, and so may any other.
  void findNew(Visitor Visit);

  void forget(pid_t Pid) { Members.erase(Pid); }

private:
  bool examine(pid_t Tid, Visitor Visit);
  void findAll(pid_t First, Visitor Visit);

  std::set<pid_t> Members;
  bool TakesOrphans;
  pid_t LastId = 0;
  /// The threads that findAll() last found.
  pid_t LastSize = 0;
  /// Ids that were handed out, but whose tasks were not yet in /proc.
  std::vector<pid_t> Unborn;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_TASKTREE_H
