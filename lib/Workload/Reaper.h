//===- Reaper.h - Tracks and ends a tree of processes ---------------------===//
//
// A program may daemonise and leave workers in other sessions. So each server,
// and each whole job, runs below a reaper: a child subreaper process, which
// inherits all orphans. The reaper ends its descendants on request, or when its
// parent dies.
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
  int Status = 0;          ///< The wait status of the reaper's first child.
  rusage Usage{};          ///< The total for all reaped processes.
  bool EndedEarly = false; ///< The child ended before it was told to.
  bool WasKilled = false;
};

/// A signal that the reaper is asked to forward to its child.
struct ReaperSignal {
  int Number = 0;
  pid_t Sender = 0;
};

enum class ReapedChild {
  /// A server gets a new session. Processes it leaves behind are always ended.
  Server,
  /// A job stays in its process group, and so keeps the terminal. Processes
  /// that it leaves behind are ended only if it was terminated or killed.
  Job,
};

/// Forks, and makes the calling process the child's reaper. Returns true in the
/// child and false on failure; the reaper never returns. It writes to \p Socket
/// the child's pid and, at the end, a ReaperReport. It reads ReaperSignals from
/// \p Socket, and ends all its descendants at end of file.
bool forkUnderReaper(int Socket, ReapedChild Kind);

template <typename T> void sendValue(int Socket, const T &Value) {
  // Ignore errors: they mean that the peer has exited and needs no message.
  ::send(Socket, &Value, sizeof(Value), MSG_NOSIGNAL);
}

template <typename T> bool receiveValue(int Socket, T &Value) {
  return llvm::sys::RetryAfterSignal(-1, ::recv, Socket, &Value, sizeof(Value),
                                     MSG_WAITALL) == sizeof(Value);
}

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_REAPER_H
