//===- Server.h - A server that runs for one load -------------------------===//

#ifndef ZBRS_WORKLOAD_SERVER_H
#define ZBRS_WORKLOAD_SERVER_H

#include "zbrs/Collect/Process.h"

namespace zbrs {

struct ServerEnd : ProcessEnd {
  bool WasEarly = false; ///< It ended before it was told to.
};

/// Its processes end with this object, and with this process.
class Server {
public:
  static Expected<Server> start(ProcessSetup Setup);
  Server(Server &&) = default;
  ~Server() { stop(); }

  /// The server's processes all descend from this one, however they detach.
  pid_t rootPid() const { return Root; }
  /// Any thread may call this.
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
