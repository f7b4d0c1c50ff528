//===- TaskTree.h - Finds descendants without tracing them ----------------===//
//
// The kernel allocates task ids in order and publishes the last one. So only
// the ids allocated since the last poll need be read, however many tasks exist.
// If those ids far outnumber the tree's tasks, the tree is listed instead.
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
  using Visitor = llvm::function_ref<void(pid_t, const proc::TaskStatus &)>;

  /// Tracks \p Roots and their descendants. \p TakesOrphans adds later children
  /// of this process, which as a subreaper inherits orphans.
  TaskTree(std::span<const pid_t> Roots, bool TakesOrphans)
      : Members(Roots.begin(), Roots.end()), TakesOrphans(TakesOrphans) {}

  /// Visits the threads created since the last call. The first call visits all
  /// threads, and a later call may also revisit known ones.
  void findNew(Visitor Visit);

  void forget(pid_t Pid) { Members.erase(Pid); }

private:
  bool examine(pid_t Tid, Visitor Visit);
  void findAll(pid_t First, Visitor Visit);

  std::set<pid_t> Members;
  bool TakesOrphans;
  pid_t LastId = 0;
  /// The number of threads that findAll() last found.
  pid_t LastSize = 0;
  /// Ids that were handed out, but whose tasks were not yet in /proc.
  std::vector<pid_t> Unborn;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_TASKTREE_H
