//===- Keeper.h - Holds a server's processes together ---------------------===//
//
// A server may detach itself, and leave workers in sessions of their own. So it
// runs below a subreaper, the keeper, which inherits whatever is orphaned. The
// keeper ends them all when it is asked to, or when its parent dies.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_HARNESS_KEEPER_H
#define ZBRS_LIB_HARNESS_KEEPER_H

#include <chrono>
#include <sys/resource.h>

namespace zbrs {

/// How long a server has from SIGTERM to SIGKILL.
constexpr std::chrono::seconds ShutdownTime(10);

struct KeeperReport {
  int Status = 0;          ///< Of the process that ran the server's command.
  rusage Usage{};          ///< Of all the processes.
  bool EndedEarly = false; ///< Before it was told to.
  bool WasKilled = false;
};

/// Makes this process, which has just been forked, the keeper of a child. Only
/// that child returns, unless there can be none. The keeper writes the child's
/// pid to \p Socket and, once all its descendants are gone, a KeeperReport. The
/// end of what it reads there tells it to stop them.
bool forkUnderKeeper(int Socket);

} // namespace zbrs

#endif // ZBRS_LIB_HARNESS_KEEPER_H
