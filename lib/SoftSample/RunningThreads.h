//===- RunningThreads.h - Finds the threads that are on a CPU -------------===//
//
// Looking at random moments for the threads that run finds each in proportion
// to its CPU time, however briefly it lives. /proc shows only that a thread is
// runnable, so it is taken with the share of such time that it has had a CPU.
//
// Only the threads that have run lately are looked at each time. The others are
// swept when their process has used CPU time that those do not explain.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_RUNNINGTHREADS_H
#define ZBRS_LIB_SOFTSAMPLE_RUNNINGTHREADS_H

#include "Clock.h"
#include "TaskTree.h"

#include <random>

namespace zbrs {

struct RunningThread {
  pid_t Pid;
  pid_t Tid;
  proc::TaskStat Stat;
  /// Its CPU time since it was last drawn, unless it may be too short-lived for
  /// that to stand for the threads that were never drawn.
  std::optional<Time> Ran;
  /// How many periods this draw stands for. It is more than 1 if the thread has
  /// run while the recorder was kept waiting for a CPU.
  double Periods = 1;
};

class RunningThreads {
public:
  RunningThreads(TaskTree Tree, std::function<void(pid_t)> OnExit)
      : Tree(std::move(Tree)), OnExit(std::move(OnExit)) {}

  struct Draw {
    std::vector<RunningThread> Threads;
    /// Less than 1 if there were too many to look at them all.
    double Coverage = 1;
    unsigned NewTasks = 0;
  };
  /// \p Period is the mean time between draws.
  Draw draw(Time Now, Time Period);

  /// Returns at most \p Limit of the processes that have not ended.
  std::vector<pid_t> listAlive(size_t Limit);

  /// Brings cpuTime() up to date. draw() does so too.
  void pollProcesses();

  /// What the processes have been seen to use since they were found.
  Time cpuTime() const { return CpuTime; }

private:
  struct Thread {
    proc::SchedStat Last;
    /// Recent sums of time on a CPU, and of waiting for one.
    double Ran = 0, Waited = 0;
    Time LastActive{};
    Time RanAtLastDraw{};
    unsigned Draws = 0;
    /// The periods that it has run for, less those that it has been drawn for.
    double Owed = 0;
    bool IsWatched = false;
  };
  struct Process {
    clockid_t Clock{};
    Time Used{};
    Time Unexplained{};
    std::map<pid_t, Thread> Threads;
    /// The thread that a sweep has got to, or 0.
    pid_t SweepAt = 0;
  };
  using ProcessMap = std::map<pid_t, Process>;

  bool add(pid_t Tid, const proc::TaskStatus &Status);
  unsigned addNew();
  void watch(pid_t Pid, pid_t Tid, Thread &Each);
  static bool update(pid_t Tid, Thread &Each, Process &Owner);
  void sweep(pid_t Pid, Process &Owner);
  ProcessMap::iterator remove(ProcessMap::iterator Ended);
  RunningThread take(pid_t Pid, pid_t Tid, proc::TaskStat Stat,
                     Thread &Each) const;
  bool visit(pid_t Pid, pid_t Tid, std::vector<RunningThread> &Found);

  TaskTree Tree;
  std::function<void(pid_t)> OnExit;
  ProcessMap Processes;
  pid_t PollAt = 0;
  /// Process and thread.
  std::vector<std::pair<pid_t, pid_t>> Watched;
  Time Now{};
  Time Period{};
  Time CpuTime{};
  bool HasBegun = false;
  std::minstd_rand Random{std::random_device()()};
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_RUNNINGTHREADS_H
