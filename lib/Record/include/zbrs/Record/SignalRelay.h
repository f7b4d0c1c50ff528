//===- SignalRelay.h - Leaves the recorder's signals to the workload ------===//
//
// The recorder must outlive its workload to finish the file. So a signal that
// asks it to end goes to the workload instead, and Ctrl-Z stops it only once
// the workload has stopped. With no workload, such a signal ends the recording.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_RECORD_SIGNALRELAY_H
#define ZBRS_RECORD_SIGNALRELAY_H

#include <csignal>
#include <utility>
#include <vector>

namespace zbrs {

/// Only one may exist at a time. Make it after the fork, or the workload would
/// inherit its signal mask.
class SignalRelay {
public:
  /// \p Workload is 0 if there is none.
  explicit SignalRelay(pid_t Workload);
  SignalRelay(const SignalRelay &) = delete;
  ~SignalRelay();

  /// Call when the workload has stopped. If the whole job was told to stop,
  /// this returns only when the job is continued.
  static void followStop();
  /// Call when the workload has been reaped, as its pid may be used again.
  static void forgetWorkload();
  /// Whether a signal has come that there was no workload to take.
  static bool wasAskedToEnd();

  /// Makes a change in the workload's state interrupt poll().
  void wakeOnChild();

private:
  void install(int Signal, const struct sigaction &Action);

  std::vector<std::pair<int, struct sigaction>> EarlierActions;
  sigset_t EarlierMask;
};

} // namespace zbrs

#endif // ZBRS_RECORD_SIGNALRELAY_H
