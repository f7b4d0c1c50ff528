//===- SignalRelay.h - Passes signals on to a child -----------------------===//
//
// A process that runs a child must outlive it, to finish or remove its files.
// So a signal that asks it to end goes to the child, and is at most noted here.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_SIGNALRELAY_H
#define ZBRS_SUPPORT_SIGNALRELAY_H

#include "zbrs/Support/LLVM.h"

#include <csignal>
#include <utility>
#include <vector>

namespace zbrs {

/// Handles signals for as long as it lives. Relays may nest.
class SignalRelay {
public:
  enum class Policy {
    /// The child decides: a signal is noted only while there is none. Ctrl-Z
    /// stops this process once the child has stopped. Make such a relay after
    /// the fork, or the child would inherit its signal mask.
    LeaveToChild,
    /// Every signal is noted, so that the job can fail in the ordinary way.
    EndJob,
  };

  explicit SignalRelay(Policy Rule, pid_t Child = 0);
  SignalRelay(const SignalRelay &) = delete;
  ~SignalRelay();

  /// Give 0 once the child has been reaped, as its pid may be used again.
  static void setChild(pid_t Child);
  static pid_t child();

  /// Call when the child has stopped. If the whole job was told to stop, this
  /// returns only when the job is continued.
  static void followStop();

  /// Makes Ctrl-Z wait for followStop() even if there is no child.
  static void deferStops();
  static bool isStopPending();

  /// Makes a change in the child's state interrupt poll().
  void wakeOnChild();

private:
  void install(int Signal, const struct sigaction &Action);

  std::vector<std::pair<int, struct sigaction>> EarlierActions;
  sigset_t EarlierMask;
  bool DidNoteAll;
};

/// A thread that \p Start makes takes no signals, which are for the one that
/// waits for the child.
auto withSignalsBlocked(auto Start) {
  sigset_t All, Earlier;
  sigfillset(&All);
  ::pthread_sigmask(SIG_SETMASK, &All, &Earlier);
  auto Started = Start();
  ::pthread_sigmask(SIG_SETMASK, &Earlier, nullptr);
  return Started;
}

/// Returns the signal that was noted, or 0.
int pendingInterrupt();

void noteInterrupt(int Signal);

/// Returns the last signal that a relay got, whether or not it was noted.
int lastSignal();

/// How often Ctrl-C has been pressed, whether or not that was noted.
unsigned countCtrlC();

/// How often SIGTERM, SIGHUP or SIGQUIT has come, whether or not it was noted.
unsigned countEndRequests();

/// Passes on to \p Child a signal that \p Sender has sent. If the sender has
/// signalled the child too, as with a process group, its relay counts only one.
void forwardSignal(pid_t Child, int Signal, pid_t Sender);

/// Fails if a signal was noted.
Error checkInterrupt();

} // namespace zbrs

#endif // ZBRS_SUPPORT_SIGNALRELAY_H
