//===- Schedule.cpp - Decides when a thread is due for a stack ------------===//

#include "Schedule.h"

#include "zbrs/Collect/ProcFs.h"

#include <cmath>
#include <sys/resource.h>
#include <sys/time.h>

namespace zbrs {

using namespace std::chrono_literals;
using Time = Schedule::Time;

/// What a stop costs the thread itself: an interrupt, two switches and cold
/// caches. It cannot be told apart from the thread's own work as it runs.
constexpr Time StopCost = 30us;
/// A tick is first taken to cost this, and this for each unit of its window.
constexpr Time PriorCost = 100us, PriorUnitCost = 10ns;
constexpr double PriorTicks = 4;
/// At 24 bytes a branch, this makes 1 MB a CPU second for each percent.
constexpr Time BranchPrice = 250ns;
/// The number of ticks over which the mean cost is taken.
constexpr double CostMemory = 4000;
constexpr Time MinPeriod = 200us, MaxPeriod = 250ms;
/// The CPU time of a running thread is brought up to date at least this often.
constexpr Time ReadingLag = 10ms;
constexpr Time MaxPollInterval = 50ms;

static volatile sig_atomic_t HasTicked;

static Time readClock(clockid_t Clock) {
  timespec Value{};
  ::clock_gettime(Clock, &Value);
  return std::chrono::seconds(Value.tv_sec) + Time(Value.tv_nsec);
}

static Time reapedTime() {
  rusage Usage{};
  ::getrusage(RUSAGE_CHILDREN, &Usage);
  return std::chrono::seconds(Usage.ru_utime.tv_sec + Usage.ru_stime.tv_sec) +
         std::chrono::microseconds(Usage.ru_utime.tv_usec +
                                   Usage.ru_stime.tv_usec);
}

Schedule::Schedule(const SoftOptions &Options)
    : Period(Options.periodInNanoseconds()), Now(readClock(CLOCK_MONOTONIC)),
      LastActive(Now), EarlierReapedTime(reapedTime()),
      RecentCost(
          PriorTicks *
          double(
              (PriorCost + int64_t(Options.Window) * PriorUnitCost).count())),
      RecentTicks(PriorTicks), SettledCost(cost()),
      Jitter(std::random_device()()) {
  if (Options.EveryBranch)
    Period = MaxPollInterval; // Ticks only see that rounds get written.
  else if (Options.Interprets && !Options.Frequency)
    Budget = Options.Overhead / 100.0;
  adaptPeriod();

  struct sigaction Action = {};
  Action.sa_handler = [](int) { HasTicked = true; };
  ::sigaction(SIGALRM, &Action, &EarlierAction);
  sigset_t Alarm;
  sigemptyset(&Alarm);
  sigaddset(&Alarm, SIGALRM);
  ::sigprocmask(SIG_UNBLOCK, &Alarm, &EarlierMask);
  arm(period() / 2);
}

Schedule::~Schedule() {
  itimerval Never{};
  ::setitimer(ITIMER_REAL, &Never, nullptr);
  ::sigprocmask(SIG_SETMASK, &EarlierMask, nullptr);
  ::sigaction(SIGALRM, &EarlierAction, nullptr);
}

Time Schedule::cost() const {
  return readClock(CLOCK_THREAD_CPUTIME_ID) + int64_t(Ticks) * StopCost;
}

std::optional<double> Schedule::overhead() const {
  // Only the kernel's sum has the processes that came and went unseen.
  Time Own = std::max(ProgramTime, reapedTime() - EarlierReapedTime) -
             int64_t(Ticks) * StopCost;
  if (Own < 10 * ReadingLag)
    return std::nullopt;
  return double(cost().count()) / double(Own.count());
}

void Schedule::adaptPeriod() {
  if (!Budget)
    return;
  Time Total = cost();
  Time NewCost = Total - std::exchange(SettledCost, Total);
  // A tick that took nothing is made again, so it is part of the next one's
  // cost.
  auto NewTicks =
      double(FruitfulTicks - std::exchange(SettledTicks, FruitfulTicks));
  Time Shortfall = std::max(std::exchange(OutputPrice, 0ns) - NewCost, 0ns);
  NewCost += Shortfall;
  Surcharge += Shortfall;
  if (NewTicks == 0 && Now - LastActive > ReadingLag + 2 * Period) {
    IdleCost += NewCost; // A long sleep must not thin out the work after it.
    return;
  }
  double Decay = std::exp(-NewTicks / CostMemory);
  RecentCost = RecentCost * Decay + double(NewCost.count());
  RecentTicks = RecentTicks * Decay + NewTicks;
  double Mean = RecentCost / RecentTicks;
  double Debt =
      double((Total + Surcharge - IdleCost).count()) -
      *Budget * double((ProgramTime - int64_t(Ticks) * StopCost).count());
  double Instalment = std::clamp(4 * Debt / RecentTicks, 0.0, Mean);
  Period = std::clamp(Time(int64_t((Mean + Instalment) / *Budget)) + StopCost,
                      MinPeriod, MaxPeriod);
}

/// Ticks come early until there are a few stacks, for a short program's sake.
Time Schedule::period() const {
  constexpr uint64_t EarlyStacks = 6, TicksPerDoubling = 8, MaxDoublings = 16;
  if (!Budget || FruitfulTicks >= EarlyStacks)
    return Period;
  uint64_t Doublings =
      std::min(FruitfulTicks + Ticks / TicksPerDoubling, MaxDoublings);
  return std::min(Period, MinPeriod * (1 << Doublings));
}

Time Schedule::pollInterval(Time Active) const {
  constexpr size_t ThreadsPerInterval = 100;
  auto Crowd = int64_t(1 + Accounts.size() / ThreadsPerInterval);
  return std::min((Now - Active - ReadingLag) / 8, MaxPollInterval) * Crowd;
}

void Schedule::arm(Time Delay) {
  int64_t Micros = std::max(Delay, MinPeriod / 4) / 1us;
  int64_t Again = std::max(Delay, period()) / 1us;
  // It repeats, since a tick just before the wait does not interrupt it.
  itimerval Timer{{Again / 1'000'000, Again % 1'000'000},
                  {Micros / 1'000'000, Micros % 1'000'000}};
  HasTicked = false;
  ::setitimer(ITIMER_REAL, &Timer, nullptr);
}

void Schedule::add(pid_t Tid) {
  // A task ends with part of a period unpaid, and a short one may end between
  // two looks. A start of about one period makes up for both.
  std::uniform_int_distribution<int64_t> Range(Period.count() / 2,
                                               Period.count() * 3 / 2);
  LastActive = readClock(CLOCK_MONOTONIC);
  Accounts.try_emplace(Tid, Account{Time(proc::readCpuTime(Tid).value_or(0)),
                                    Time(Range(Jitter)), LastActive});
}

void Schedule::update(pid_t Tid, Account &Thread) {
  Time Used = Time(proc::readCpuTime(Tid).value_or(0)) - Thread.Reading;
  if (Used <= 0ns)
    return;
  Thread.Reading += Used;
  Thread.Balance += Used;
  ProgramTime += Used;
  LastActive = Thread.LastActive = Now;
}

void Schedule::suspend(pid_t Tid) { update(Tid, Accounts[Tid]); }

void Schedule::resume(pid_t Tid) {
  Accounts[Tid].Reading = Time(proc::readCpuTime(Tid).value_or(0));
}

void Schedule::spare(pid_t Tid) {
  Accounts[Tid].SparedAtUserTicks = proc::readUserTicks(Tid);
}

void Schedule::refund(pid_t Tid) {
  if (Budget)
    Accounts[Tid].Balance += period();
}

void Schedule::noteOutput(size_t Branches) {
  constexpr size_t HeaderInBranches = 2;
  OutputPrice += int64_t(Branches + HeaderInBranches) * BranchPrice;
}

bool Schedule::charge(pid_t Tid, Account &Thread) {
  Time Unseen = Now - Thread.LastVisit;
  if (Unseen < pollInterval(Thread.LastActive))
    return false;
  Thread.LastVisit = Now;
  update(Tid, Thread);
  // A thread that still runs has used more than its reading shows. What it is
  // advanced here, later readings pay back.
  Time Advance = Now - Thread.LastActive;
  if (Advance > ReadingLag || Thread.Balance + Advance < period() ||
      !proc::isRunnable(Tid))
    return false;
  if (Thread.SparedAtUserTicks &&
      Thread.SparedAtUserTicks == proc::readUserTicks(Tid))
    return false;
  Thread.SparedAtUserTicks.reset();
  // Older debts would only bring a burst of stacks.
  Thread.Balance = std::min(Thread.Balance - period(),
                            std::max(MaxPollInterval, 2 * Period));
  ++Ticks;
  return true;
}

void Schedule::beginRound() {
  LeftInRound = Accounts.size();
  adaptPeriod();
  // Rounds come a little faster than the period, so that a thread can catch up.
  Time Longest = std::max(period(), pollInterval(LastActive));
  std::uniform_int_distribution<int64_t> Range(Longest.count() / 2,
                                               Longest.count());
  NextRound = Now + Time(Range(Jitter));
}

pid_t Schedule::nextDue(llvm::function_ref<bool(pid_t)> MayStop) {
  if (!HasTicked && !LeftInRound)
    return 0;
  Now = readClock(CLOCK_MONOTONIC);
  if (Now + MinPeriod / 4 >= NextRound)
    beginRound();
  pid_t Due = 0;
  for (; LeftInRound && !Due && !Accounts.empty(); --LeftInRound) {
    auto Next = Accounts.upper_bound(Cursor);
    auto &[Tid, Thread] = Next == Accounts.end() ? *Accounts.begin() : *Next;
    Cursor = Tid;
    if (MayStop(Tid) && charge(Tid, Thread))
      Due = Tid;
  }
  // A thread that waits for a core is slow to stop. The round goes on without
  // it.
  arm(LeftInRound ? MinPeriod : NextRound - Now);
  return Due;
}

} // namespace zbrs
