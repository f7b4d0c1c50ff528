//===- RunningThreads.h - Finds the threads that are on a CPU -------------===//
//
// A draw polls for running threads. Draws at random times find each thread in
// proportion to its CPU time, however briefly it lives. /proc shows only that a
// thread is runnable, so it is picked with probability ran / (ran + waited).
//
// Each draw polls only recently active (watched) threads. The others are
// scanned (swept) when the watched ones do not explain a process's CPU time.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_RUNNINGTHREADS_H
#define ZBRS_LIB_SOFTSAMPLE_RUNNINGTHREADS_H

#include "Clock.h"
#include "TaskSet.h"

#include <random>

namespace zbrs {

struct RunningThread {
  pid_t Pid;
  pid_t Tid;
  proc::TaskStat Stat;
  /// The thread's CPU time since it was last picked. Unset for its first picks:
  /// a short-lived thread must also represent those that were never picked.
  std::optional<Time> Ran;
  /// How many sampling periods this sample represents. It exceeds 1 if the
  /// thread kept running while the recorder waited for a CPU.
  double Periods = 1;
  /// It mostly runs only briefly, as one that serves requests does.
  bool SleepsOften = false;
};

class RunningThreads {
public:
  RunningThreads(std::unique_ptr<TaskSet> Tasks,
                 std::function<void(pid_t)> OnExit)
      : Tasks(std::move(Tasks)), OnExit(std::move(OnExit)) {}

  struct Draw {
    std::vector<RunningThread> Threads;
    /// The share of active threads polled; below 1 if there were too many.
    double Coverage = 1;
    unsigned NewTasks = 0;
  };
  /// Picks the threads to sample now. \p Period is the mean time between calls.
  Draw draw(Time Now, Time Period);

  /// Returns at most \p Limit of the processes that have not ended.
  std::vector<pid_t> listAlive(size_t Limit);

  /// Brings cpuTime() up to date. draw() does so too. It reads \p Extra more
  /// processes than usual, so that ended ones go as fast as new ones come.
  void pollProcesses(size_t Extra = 0);

  /// The CPU time that the processes have used since they were found.
  Time cpuTime() const { return CpuTime; }

private:
  struct Thread {
    proc::SchedStat Last;
    /// Decaying sums of the nanoseconds spent on a CPU and in the run queue.
    double Ran = 0, Waited = 0;
    Time LastActive{};
    Time RanAtLastDraw{};
    unsigned Draws = 0;
    /// Sampling periods the thread has run for that no sample represents yet.
    double Owed = 0;
    bool IsWatched = false;
  };
  struct Process {
    clockid_t Clock{};
    Time Used{};
    Time Unexplained{};
    std::map<pid_t, Thread> Threads;
    /// The thread at which an unfinished sweep() resumes, or 0.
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

  std::unique_ptr<TaskSet> Tasks;
  std::function<void(pid_t)> OnExit;
  ProcessMap Processes;
  pid_t PollAt = 0;
  /// The (pid, tid) of each recently active thread, which every draw polls.
  std::vector<std::pair<pid_t, pid_t>> Watched;
  Time Now{};
  Time Period{};
  Time CpuTime{};
  bool HasBegun = false;
  std::minstd_rand Random{std::random_device()()};
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_RUNNINGTHREADS_H
