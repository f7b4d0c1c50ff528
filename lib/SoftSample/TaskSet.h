//===- TaskSet.h - The tasks that the soft source may sample --------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_TASKSET_H
#define ZBRS_LIB_SOFTSAMPLE_TASKSET_H

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Collect/Target.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>

namespace zbrs {

class TaskSet {
public:
  using Visitor = llvm::function_ref<void(pid_t, const proc::TaskStatus &)>;

  virtual ~TaskSet() = default;

  /// Visits the threads that have joined since the last call. The first call
  /// visits all threads, and a later call may also revisit known ones.
  virtual void findNew(Visitor Visit) = 0;
  /// Whether a thread that was visited may still be sampled.
  virtual bool holds(pid_t /*Tid*/) const { return true; }
  /// Call when a process has ended.
  virtual void forget(pid_t /*Pid*/) {}
};

/// Follows \p Roots and their descendants. \p TakesOrphans adds later children
/// of this process, which as a subreaper inherits orphans.
std::unique_ptr<TaskSet> followTree(std::span<const pid_t> Roots,
                                    bool TakesOrphans);

// These two leave out kernel threads, real-time threads and other recorders.
std::unique_ptr<TaskSet> followMachine();
/// \p Group must outlive the result.
std::unique_ptr<TaskSet> followCgroup(const Cgroup &Group);

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_TASKSET_H
