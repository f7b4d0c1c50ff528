//===- Clock.cpp - Clocks, and timeouts for blocking calls ----------------===//

#include "Clock.h"

#include <unistd.h>

namespace zbrs {

Alarm::Alarm() {
  struct sigaction Action = {};
  Action.sa_handler = [](int) {};
  ::sigaction(SIGALRM, &Action, nullptr);
  sigset_t Own;
  sigemptyset(&Own);
  sigaddset(&Own, SIGALRM);
  ::pthread_sigmask(SIG_UNBLOCK, &Own, nullptr);

  sigevent Event{};
  Event.sigev_notify = SIGEV_THREAD_ID;
  Event.sigev_signo = SIGALRM;
  Event._sigev_un._tid = ::gettid();
  ::timer_create(CLOCK_MONOTONIC, &Event, &Timer);
}

Alarm::~Alarm() { ::timer_delete(Timer); }

void Alarm::repeat(Time Interval) const {
  using namespace std::chrono_literals;
  timespec Span{Interval / 1s, (Interval % 1s).count()};
  itimerspec Setting{Span, Span};
  ::timer_settime(Timer, 0, &Setting, nullptr);
}

} // namespace zbrs
