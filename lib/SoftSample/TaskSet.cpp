//===- TaskSet.cpp - Finds tasks without tracing them ---------------------===//

#include "TaskSet.h"

#include "Clock.h"

#include "llvm/ADT/STLExtras.h"

#include <sched.h>
#include <set>
#include <unistd.h>

namespace zbrs {

/// Whether to sample a thread that the user has not named. A pause could make a
/// real-time thread miss its deadline, and two recorders that stopped each
/// other would wait for ever.
static bool isOrdinary(pid_t Tid, const proc::TaskStatus &Status) {
  static const std::string OwnName = proc::readStatus(::getpid()).Name;
  return Status.HasMemory && Status.Name != OwnName &&
         llvm::is_contained({SCHED_OTHER, SCHED_BATCH, SCHED_IDLE},
                            ::sched_getscheduler(Tid) & ~SCHED_RESET_ON_FORK);
}

namespace {

/// The kernel allocates task ids in order and publishes the last one. So only
/// the ids allocated since the last poll need be read, however many tasks
/// exist. If those ids far outnumber the set's tasks, the set is listed
/// instead.
class IdScanner : public TaskSet {
public:
  void findNew(Visitor Visit) override;

private:
  virtual std::vector<pid_t> listProcesses() = 0;
  /// Whether a new task belongs. \p IsListed if listProcesses() has given it.
  virtual bool admit(pid_t Tid, const proc::TaskStatus &Status,
                     bool IsListed) = 0;

  bool examine(pid_t Tid, Visitor Visit);
  void findAll(pid_t First, Visitor Visit);

  pid_t LastId = 0;
  /// The number of threads that findAll() last found.
  pid_t LastSize = 0;
  /// Ids that were handed out, but whose tasks were not yet in /proc.
  std::vector<pid_t> Unborn;
};

class TaskTree final : public IdScanner {
public:
  TaskTree(std::span<const pid_t> Roots, bool TakesOrphans)
      : Members(Roots.begin(), Roots.end()), TakesOrphans(TakesOrphans) {}

  void forget(pid_t Pid) override { Members.erase(Pid); }

private:
  std::vector<pid_t> listProcesses() override;
  bool admit(pid_t Tid, const proc::TaskStatus &Status, bool IsListed) override;

  std::set<pid_t> Members;
  bool TakesOrphans;
};

class AllTasks final : public IdScanner {
  std::vector<pid_t> listProcesses() override { return proc::listProcesses(); }
  bool admit(pid_t Tid, const proc::TaskStatus &Status, bool) override {
    return isOrdinary(Tid, Status);
  }
};

/// A task can join or leave a cgroup at any time, so this lists it again and
/// again: often while tasks start, but within a bound on the cost.
class CgroupTasks final : public TaskSet {
public:
  explicit CgroupTasks(const Cgroup &Group) : Group(Group) {}

  void findNew(Visitor Visit) override;
  bool holds(pid_t Tid) const override {
    return llvm::binary_search(Tids, Tid);
  }

private:
  const Cgroup &Group;
  std::vector<pid_t> Tids;
  pid_t LastId = 0;
  Time ListedAt{};
  Time ListingCost{};
};

} // namespace

/// Visits task \p Tid if it is in the set. Returns false if it does not exist.
bool IdScanner::examine(pid_t Tid, Visitor Visit) {
  proc::TaskStatus Status = proc::readStatus(Tid);
  if (Status.Pid && admit(Tid, Status, /*IsListed=*/false))
    Visit(Tid, Status);
  return Status.Pid;
}

/// Lists the set, and visits its threads whose ids are at least \p First.
void IdScanner::findAll(pid_t First, Visitor Visit) {
  LastSize = 0;
  for (pid_t Pid : listProcesses())
    for (pid_t Tid : proc::listThreads(Pid)) {
      ++LastSize;
      if (Tid >= First)
        if (proc::TaskStatus Status = proc::readStatus(Tid);
            Status.Pid && admit(Tid, Status, /*IsListed=*/true))
          Visit(Tid, Status);
    }
}

void IdScanner::findNew(Visitor Visit) {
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

std::vector<pid_t> TaskTree::listProcesses() {
  std::vector<pid_t> Roots(Members.begin(), Members.end());
  if (TakesOrphans)
    Roots.push_back(::getpid());
  for (pid_t Pid : proc::listTrees(std::move(Roots)))
    if (Pid != ::getpid())
      Members.insert(Pid);
  return {Members.begin(), Members.end()};
}

bool TaskTree::admit(pid_t Tid, const proc::TaskStatus &Status, bool IsListed) {
  if (Status.Pid == Tid && !IsListed) {
    if (Members.contains(Status.ParentPid) ||
        (TakesOrphans && Status.ParentPid == ::getpid()))
      Members.insert(Tid);
    else
      Members.erase(Tid); // An unrelated process may have reused the pid.
  }
  return Members.contains(Status.Pid);
}

void CgroupTasks::findNew(Visitor Visit) {
  using namespace std::chrono_literals;
  Time Elapsed = readClock() - ListedAt;
  if (Elapsed < 100 * ListingCost)
    return;
  pid_t Id = proc::readLastTaskId();
  if (Id == LastId && Elapsed < std::max<Time>(250ms, 2000 * ListingCost))
    return;
  LastId = Id;
  Time Before = readClock(CLOCK_THREAD_CPUTIME_ID);
  std::vector<pid_t> Known = std::exchange(Tids, Group.listThreads());
  ListingCost = readClock(CLOCK_THREAD_CPUTIME_ID) - Before;
  ListedAt = readClock();
  for (pid_t Tid : Tids)
    if (!llvm::binary_search(Known, Tid))
      if (proc::TaskStatus Status = proc::readStatus(Tid);
          isOrdinary(Tid, Status))
        Visit(Tid, Status);
}

std::unique_ptr<TaskSet> followTree(std::span<const pid_t> Roots,
                                    bool TakesOrphans) {
  return std::make_unique<TaskTree>(Roots, TakesOrphans);
}

std::unique_ptr<TaskSet> followMachine() {
  return std::make_unique<AllTasks>();
}

std::unique_ptr<TaskSet> followCgroup(const Cgroup &Group) {
  return std::make_unique<CgroupTasks>(Group);
}

} // namespace zbrs
