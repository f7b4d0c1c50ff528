//===- StopGuard.h - Continues a thread if the recorder dies --------------===//
//
// A recorder that is killed while its timer's SIGSTOP is under way would leave
// the program stopped. No process of ours can be counted on to outlive it, so
// the kernel sends the SIGCONT: when one end of a pipe closes, the owner of the
// other end gets a signal of our choice.
//
// That must come after the timer's last SIGSTOP. A dying process releases its
// files in no fixed order, but those in a socket's queue only after the socket,
// and Linux defers them until it is through with all the others (fput,
// task_work_run).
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
