//===- Clock.h - Clocks, and timeouts for blocking calls ------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_CLOCK_H
#define ZBRS_LIB_SOFTSAMPLE_CLOCK_H

#include <chrono>
#include <csignal>
#include <ctime>
#include <optional>

namespace zbrs {

using Time = std::chrono::nanoseconds;

/// Returns nothing for the clock of a process that has gone.
inline std::optional<Time> tryClock(clockid_t Clock) {
  timespec Value;
  if (::clock_gettime(Clock, &Value) != 0)
    return std::nullopt;
  return std::chrono::seconds(Value.tv_sec) + Time(Value.tv_nsec);
}

inline Time readClock(clockid_t Clock = CLOCK_MONOTONIC) {
  return tryClock(Clock).value_or(Time());
}

/// Interrupts the creating thread's blocking calls with SIGALRM, so they fail
/// with EINTR. It repeats, since a signal just before a call would be missed.
class Alarm {
public:
  Alarm();
  Alarm(const Alarm &) = delete;
  ~Alarm();

  /// Fires every \p Interval from now on. Zero turns the alarm off.
  void repeat(Time Interval) const;

private:
  timer_t Timer{};
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_CLOCK_H
