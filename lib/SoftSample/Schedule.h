//===- Schedule.h - Decides when a thread is due for a stack --------------===//
//
// The tracer wakes by the wall clock, at jittered intervals, and stops the
// threads that have used a period of CPU time and are still running. A sleeping
// thread is never woken, and is looked at less often the longer it sleeps.
//
// Under a budget, the period is the mean cost of a tick over the budget. That
// mean has a long memory: a rate that followed the cost closely would take too
// few stacks of the code that is dear to interpret. What has been overspent is
// paid back by at most halving the rate. Output has a least price, so that the
// budget bounds the size of the file too.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_SCHEDULE_H
#define ZBRS_LIB_SOFTSAMPLE_SCHEDULE_H

#include "zbrs/SoftSample/SoftSample.h"

#include <csignal>
#include <random>

namespace zbrs {

/// Interrupts the tracer's wait with SIGALRM. Only one may exist at a time.
class Schedule {
public:
  using Time = std::chrono::nanoseconds;

  explicit Schedule(const SoftOptions &Options);
  Schedule(const Schedule &) = delete;
  ~Schedule();

  void add(pid_t Tid);
  void remove(pid_t Tid) { Accounts.erase(Tid); }
  /// The CPU time between these two calls is spent on us, and does not count.
  void suspend(pid_t Tid);
  void resume(pid_t Tid);

  /// Returns a running thread that is due and that \p MayStop, or 0. They come
  /// one at a time, so that none stands still while another is served.
  pid_t nextDue(llvm::function_ref<bool(pid_t)> MayStop);

  /// Passes over the thread until it has been seen to run user code. One that
  /// lives in long system calls is then rarely disturbed in them.
  void spare(pid_t Tid);
  /// The last tick gave a stack.
  void noteStack() { ++FruitfulTicks; }
  /// The thread's last tick gave none. Under a budget, it stays due.
  void refund(pid_t Tid);
  /// A stack of this length has been written.
  void noteOutput(size_t Branches);

  /// What recording has cost, as a share of the program's CPU time.
  std::optional<double> overhead() const;

private:
  struct Account {
    Time Reading{};
    /// CPU time that no stack stands for yet. Negative after an advance.
    Time Balance{};
    Time LastActive{};
    Time LastVisit{};
    std::optional<uint64_t> SparedAtUserTicks;
  };

  void beginRound();
  void adaptPeriod();
  void arm(Time Delay);
  void update(pid_t Tid, Account &Thread);
  bool charge(pid_t Tid, Account &Thread);
  Time period() const;
  Time pollInterval(Time LastActive) const;
  Time cost() const;

  /// A share of the program's CPU time, or nothing for a fixed period.
  std::optional<double> Budget;
  Time Period;
  std::map<pid_t, Account> Accounts;
  pid_t Cursor = 0;
  size_t LeftInRound = 0;
  Time NextRound{};
  Time Now;
  Time LastActive;

  Time ProgramTime{};
  Time EarlierReapedTime;
  uint64_t Ticks = 0;
  uint64_t FruitfulTicks = 0;
  /// The sums that decay, and the totals when they were last added to.
  double RecentCost, RecentTicks;
  Time SettledCost;
  uint64_t SettledTicks = 0;
  /// The cost of watching a program that was asleep.
  Time IdleCost{};
  /// The least price of the output since the last round.
  Time OutputPrice{};
  /// By how much such prices have exceeded the true cost.
  Time Surcharge{};

  std::minstd_rand Jitter;
  struct sigaction EarlierAction;
  sigset_t EarlierMask;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_SCHEDULE_H
