//===- ServerClock.h - The CPU time of a server's processes ---------------===//
//
// The kernel drops the time of a child whose parent ignores SIGCHLD, as many a
// server does. An inherited perf event has it, so that is used where it is
// allowed.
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
  /// \p Pid has yet to call exec.
  void attach(pid_t Pid);

  void beginLoad(pid_t Root);
  void endLoad();
  /// \p ReapedSeconds is the time of the processes that have been waited for.
  double secondsInLoad(double ReapedSeconds) const;

private:
  std::optional<double> read() const;

  FileDescriptor Counter;
  double AtBegin = 0;
  std::optional<double> AtEnd;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_SERVERCLOCK_H
