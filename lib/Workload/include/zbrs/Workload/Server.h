//===- Server.h - A server that runs for one load -------------------------===//

#ifndef ZBRS_WORKLOAD_SERVER_H
#define ZBRS_WORKLOAD_SERVER_H

#include "zbrs/Collect/Process.h"

namespace zbrs {

struct ServerEnd : ProcessEnd {
  bool WasEarly = false; ///< The server ended before it was told to.
};

/// A running server, which is stopped when this object or this process ends.
class Server {
public:
  static Expected<Server> start(ProcessSetup Setup);
  Server(Server &&) = default;
  ~Server() { stop(); }

  /// The reaper's pid. All server processes descend from it, even daemons.
  pid_t rootPid() const { return Root; }
  /// Thread-safe.
  bool hasEnded() const;

  /// Sends SIGTERM, and later SIGKILL, and waits until all processes are gone.
  ServerEnd stop();

private:
  Server(pid_t Root, FileDescriptor Socket)
      : Root(Root), Socket(std::move(Socket)) {}

  pid_t Root;
  FileDescriptor Socket;
};

} // namespace zbrs

#endif // ZBRS_WORKLOAD_SERVER_H
