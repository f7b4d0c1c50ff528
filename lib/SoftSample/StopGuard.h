//===- StopGuard.h - Continues a thread if the recorder dies --------------===//
//
// A recorder that is killed while its timer's SIGSTOP is pending would leave
// the program stopped. No helper process is sure to outlive the recorder, so
// the kernel sends the SIGCONT: when one end of an O_ASYNC pipe closes, the
// owner of the other end gets the signal chosen with F_SETSIG.
//
// The SIGCONT must follow the timer's last SIGSTOP, so the pipe must close
// after the timer. A dying process releases its files in no fixed order, but
// Linux defers files in a socket's queue until all the others are released (see
// fput and task_work_run). So the pipe is kept in such a queue.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_STOPGUARD_H
#define ZBRS_LIB_SOFTSAMPLE_STOPGUARD_H

#include "zbrs/Support/FileDescriptor.h"

#include <array>

namespace zbrs {

class StopGuard {
public:
  StopGuard();

  bool isReady() const { return bool(Holder); }

  /// Until release(), the end of this process sends SIGCONT to the thread.
  void protect(pid_t Tid) const;
  void release() const { protect(0); }

private:
  std::array<FileDescriptor, 2> Pipe;
  FileDescriptor Holder; ///< A socket, with both ends of Pipe in its queue.
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_STOPGUARD_H
