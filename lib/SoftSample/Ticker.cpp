//===- Ticker.cpp - Decides when a thread is due for a stack --------------===//

#include "Ticker.h"

#include "zbrs/Record/ProcFs.h"

#include <sys/time.h>

namespace zbrs {

static volatile sig_atomic_t HasTicked;

Ticker::Ticker(uint64_t Period) : Period(Period) {
  struct sigaction Action = {};
  Action.sa_handler = [](int) { HasTicked = true; };
  ::sigaction(SIGALRM, &Action, &EarlierAction);
  sigset_t Alarm;
  sigemptyset(&Alarm);
  sigaddset(&Alarm, SIGALRM);
  ::sigprocmask(SIG_UNBLOCK, &Alarm, &EarlierMask);
  arm();
}

Ticker::~Ticker() {
  itimerval Never{};
  ::setitimer(ITIMER_REAL, &Never, nullptr);
  ::sigprocmask(SIG_SETMASK, &EarlierMask, nullptr);
  ::sigaction(SIGALRM, &EarlierAction, nullptr);
}

void Ticker::arm() {
  // Ticks come a little faster than the period, so that a thread can catch up.
  int64_t Micros =
      std::uniform_int_distribution<uint64_t>(Period / 2, Period)(Jitter) /
      1000;
  timeval Delay{Micros / 1'000'000, Micros % 1'000'000};
  // It repeats, since a tick just before the wait does not interrupt it.
  itimerval Timer{Delay, Delay};
  ::setitimer(ITIMER_REAL, &Timer, nullptr);
}

bool Ticker::takeTick() {
  if (!HasTicked)
    return false;
  HasTicked = false;
  arm();
  return true;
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
