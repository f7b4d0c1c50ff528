//===- UserModeTimers.h - Timers that stop a thread in user code ----------===//
//
// A perf timer that counts only in user mode sends its thread a signal, so no
// system call is interrupted. The signal is one that is ignored by default, in
// case the recorder dies before it has taken it away again.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_USERMODETIMERS_H
#define ZBRS_LIB_SOFTSAMPLE_USERMODETIMERS_H

#include "Clock.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Support/FileDescriptor.h"

namespace zbrs {

class UserModeTimers {
public:
  struct Timer {
    FileDescriptor File;
    int Signal = 0;

    /// An armed timer fires again and again while its thread runs user code.
    /// The first signal stops a traced thread, so only one is delivered.
    void arm() const;
    void disarm() const;
  };

  /// Finds out whether the kernel allows them.
  explicit UserModeTimers(bool MayOpenEvents);

  /// Returns null if the thread cannot have one, or might block its signal.
  const Timer *find(pid_t Tid, const proc::TaskStatus &Status);
  void close(pid_t Tid) { ByThread.erase(Tid); }

  /// The thread has blocked the signal of its timer. One that does so now and
  /// then could wait for it, so it gets none from now on.
  void noteBlocked(pid_t Tid, const proc::TaskStatus &Status);

private:
  /// The first event on a machine takes milliseconds to open, so one is kept.
  FileDescriptor Own;
  std::map<pid_t, Timer> ByThread;
  llvm::SmallVector<pid_t> Blockers; ///< The latest comes last.
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_USERMODETIMERS_H
