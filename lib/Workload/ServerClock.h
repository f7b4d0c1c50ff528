//===- ServerClock.h - The CPU time of a server's processes ---------------===//
//
// getrusage() omits the CPU time of a child whose parent ignores SIGCHLD, as
// many servers do. An inherited task-clock perf event includes that time, so
// the event is used where the kernel allows it.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_WORKLOAD_SERVERCLOCK_H
#define ZBRS_LIB_WORKLOAD_SERVERCLOCK_H

#include "zbrs/Support/FileDescriptor.h"

#include <optional>
#include <sys/types.h>

namespace zbrs {

class ServerClock {
public:
  /// Call before \p Pid execs the server.
  void attach(pid_t Pid);

  void beginLoad(pid_t Root);
  void endLoad();
  /// \p ReapedSeconds, the server's rusage time, is the fallback without perf.
  double secondsInLoad(double ReapedSeconds) const;

private:
  std::optional<double> read() const;

  FileDescriptor Counter;
  double AtBegin = 0;
  std::optional<double> AtEnd;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_SERVERCLOCK_H
