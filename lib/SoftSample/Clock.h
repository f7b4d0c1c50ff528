//===- Clock.h - Clocks, and waits that time ends -------------------------===//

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

/// Makes the blocking calls of the thread that creates it fail with EINTR, by
/// SIGALRM. It repeats, since an alarm just before a call does not end it.
class Alarm {
public:
  Alarm();
  Alarm(const Alarm &) = delete;
  ~Alarm();

  /// Zero turns it off.
  void repeat(Time Interval) const;

private:
  timer_t Timer{};
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_CLOCK_H
