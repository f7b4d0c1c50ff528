//===- RestartedWait.h - Keeps a restarted wait from lasting for ever -----===//
//
// An ignored signal wakes a traced thread, and a call such as epoll_wait() or
// sigtimedwait() is restarted with the whole timeout. Under a stream of such
// signals it would never time out. So the call is followed, and made to time
// out at the first signal that comes a whole timeout after the first restart.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_RESTARTEDWAIT_H
#define ZBRS_LIB_SOFTSAMPLE_RESTARTEDWAIT_H

#include "Tracee.h"

#include <chrono>

namespace zbrs {

class RestartedWait {
public:
  /// Begins if \p Thread is leaving such a call with EINTR. Resume it to its
  /// system call stops from then on, and do not interrupt it.
  static std::optional<RestartedWait> begin(Tracee Thread,
                                            const ProcessMemory &Memory);

  /// Returns true once the call has ended by itself.
  bool onSystemCallStop();
  /// Call at each later interruption. Returns true if it has ended the call.
  bool expire() const;

private:
  using Clock = std::chrono::steady_clock;

  RestartedWait(Tracee Thread, Clock::time_point Deadline)
      : Thread(Thread), Deadline(Deadline) {}

  Tracee Thread;
  Clock::time_point Deadline;
  bool IsInCall = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_RESTARTEDWAIT_H
