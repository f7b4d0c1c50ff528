//===- Ticker.cpp - Decides when a thread is due for a stack --------------===//

#include "Ticker.h"

#include "zbrs/Record/ProcFs.h"

#include <sys/time.h>

namespace zbrs {

static volatile sig_atomic_t HasTicked;

Ticker::Ticker(uint64_t Period)
    : Period(Period), Jitter(std::random_device()()) {
  struct sigaction Action = {};
  Action.sa_handler = [](int) { HasTicked = true; };
  ::sigaction(SIGALRM, &Action, &EarlierAction);
  sigset_t Alarm;
  sigemptyset(&Alarm);
  sigaddset(&Alarm, SIGALRM);
  ::sigprocmask(SIG_UNBLOCK, &Alarm, &EarlierMask);
  arm({});
}

Ticker::~Ticker() {
  itimerval Never{};
  ::setitimer(ITIMER_REAL, &Never, nullptr);
  ::sigprocmask(SIG_SETMASK, &EarlierMask, nullptr);
  ::sigaction(SIGALRM, &EarlierAction, nullptr);
}

void Ticker::arm(std::chrono::nanoseconds AtLeast) {
  // Ticks come a little faster than the period, so that a thread can catch up.
  std::uniform_int_distribution<int64_t> Range(Period / 2, Period);
  int64_t Micros = std::max<int64_t>(Range(Jitter), AtLeast.count()) / 1000;
  timeval Delay{Micros / 1'000'000, Micros % 1'000'000};
  // It repeats, since a tick just before the wait does not interrupt it.
  itimerval Timer{Delay, Delay};
  ::setitimer(ITIMER_REAL, &Timer, nullptr);
  HasTicked = false;
}

/// Unlike the wall clock, this leaves out the time that others had the core.
static std::chrono::nanoseconds ownCpuTime() {
  timespec Time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Time);
  return std::chrono::seconds(Time.tv_sec) +
         std::chrono::nanoseconds(Time.tv_nsec);
}

void Ticker::onTick(llvm::function_ref<void()> Scan) {
  if (!HasTicked)
    return;
  std::chrono::nanoseconds Start = ownCpuTime();
  Scan();
  arm(2 * (ownCpuTime() - Start));
}

void CpuAccount::update(pid_t Tid) {
  uint64_t Reading = proc::readCpuTime(Tid).value_or(LastReading);
  Balance += Reading - std::min(Reading, LastReading);
  LastReading = Reading;
}

bool CpuAccount::charge(pid_t Tid, uint64_t Period) {
  update(Tid);
  if (Balance < Period || !proc::isRunnable(Tid))
    return false;
  // Readings can lag by 10 ms. Older debts would only bring a burst of stacks.
  constexpr uint64_t MaxArrears = 10'000'000;
  Balance = std::min(Balance - Period, MaxArrears);
  return true;
}

void CpuAccount::suspend(pid_t Tid) { update(Tid); }

void CpuAccount::resume(pid_t Tid) {
  LastReading = proc::readCpuTime(Tid).value_or(LastReading);
}

} // namespace zbrs
