//===- Reaper.h - Holds a tree of processes together ----------------------===//
//
// A program may detach itself, and leave workers in sessions of their own. So a
// server, and a whole job, runs below a subreaper, the reaper, which inherits
// whatever is orphaned. The reaper ends them all when it is asked to, or when
// its parent dies.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_WORKLOAD_REAPER_H
#define ZBRS_LIB_WORKLOAD_REAPER_H

#include "zbrs/Collect/Process.h"

#include "llvm/Support/Errno.h"

#include <chrono>
#include <sys/resource.h>
#include <sys/socket.h>

namespace zbrs {

struct ReaperReport {
  int Status = 0;          ///< Of the reaper's first child.
  rusage Usage{};          ///< Of all the processes.
  bool EndedEarly = false; ///< Before it was told to.
  bool WasKilled = false;
};

/// What a reaper is asked to pass on to its child.
struct ReaperSignal {
  int Number = 0;
  pid_t Sender = 0;
};

enum class ReapedChild {
  /// It has a session of its own, and what it leaves running is always ended.
  Server,
  /// It stays in its process group, and so keeps the terminal. What it leaves
  /// running is ended only after a signal.
  Job,
};

/// Makes this process, which has just been forked, the reaper of a child. Only
/// that child returns, unless there can be none. The reaper writes the child's
/// pid to \p Socket and, once it has ended the descendants, a ReaperReport. It
/// reads ReaperSignals there, and their end tells it to stop the processes.
bool forkUnderReaper(int Socket, ReapedChild Kind);

template <typename T> void sendValue(int Socket, const T &Value) {
  // If the other end has gone, no one is left to tell.
  ::send(Socket, &Value, sizeof(Value), MSG_NOSIGNAL);
}

template <typename T> bool receiveValue(int Socket, T &Value) {
  return llvm::sys::RetryAfterSignal(-1, ::recv, Socket, &Value, sizeof(Value),
                                     MSG_WAITALL) == sizeof(Value);
}

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_REAPER_H
