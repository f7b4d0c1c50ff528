//===- SignalRelay.cpp - Passes signals on to a child ---------------------===//

#include "zbrs/Support/SignalRelay.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/STLExtras.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <unistd.h>

namespace zbrs {

static std::atomic<pid_t> Target;
static std::atomic<bool> NotesAll;
static std::atomic<int> Noted;
static std::atomic<int> Received;
static std::atomic<unsigned> Presses;
static std::atomic<unsigned> EndRequests;

/// A wrapper such as timeout signals both its child and the group.
static bool isRepeatedPress() {
  using Clock = std::chrono::steady_clock;
  static std::atomic<Clock::time_point> Last;
  Clock::time_point Now = Clock::now();
  return Now - Last.exchange(Now) < std::chrono::milliseconds(50);
}

void forwardSignal(pid_t Child, int Signal, pid_t Sender) {
  ::sigqueue(Child, Signal, {.sival_int = Sender});
}

/// Whether forwardSignal() has sent \p Info, and the original has come here
/// too.
static bool isForwardedCopy(const siginfo_t &Info) {
  // One more than the sender's pid, which is 0 for the terminal.
  static std::array<std::atomic<pid_t>, NSIG> LastSenders;
  std::atomic<pid_t> &Last = LastSenders[Info.si_signo];
  if (Info.si_code == SI_QUEUE && Info.si_pid == ::getppid())
    return Last.exchange(0) == Info.si_value.sival_int + 1;
  Last = Info.si_pid + 1;
  return false;
}

static void relay(int Signal, siginfo_t *Info, void *) {
  if (isForwardedCopy(*Info) || (Signal == SIGINT && isRepeatedPress()))
    return;
  int Saved = errno;
  Received = Signal;
  Presses += Signal == SIGINT;
  EndRequests += Signal == SIGTERM || Signal == SIGHUP || Signal == SIGQUIT;
  if (!Target || NotesAll)
    Noted = Signal;
  // What the terminal sends has reached the child too, and what the child sends
  // was not meant to come back.
  if (pid_t Child = Target;
      Child && Info->si_code != SI_KERNEL && Info->si_pid != Child)
    ::kill(Child, Signal);
  errno = Saved;
}

static sigset_t stopSignals() {
  sigset_t Set;
  sigemptyset(&Set);
  for (int Signal : {SIGTSTP, SIGTTIN, SIGTTOU})
    sigaddset(&Set, Signal);
  return Set;
}

void SignalRelay::install(int Signal, const struct sigaction &Action) {
  EarlierActions.push_back({Signal, {}});
  ::sigaction(Signal, &Action, &EarlierActions.back().second);
}

static bool isIgnored(int Signal) {
  struct sigaction Action = {};
  ::sigaction(Signal, nullptr, &Action);
  return Action.sa_handler == SIG_IGN;
}

SignalRelay::SignalRelay(Policy Rule, pid_t Child) : DidNoteAll(NotesAll) {
  Target = Child;
  NotesAll = Rule == Policy::EndJob;

  struct sigaction Relay = {}, Ignore = {}, Default = {};
  Relay.sa_sigaction = relay;
  Relay.sa_flags = SA_SIGINFO | SA_RESTART;
  Ignore.sa_handler = SIG_IGN;
  Default.sa_handler = SIG_DFL;
  if (NotesAll) {
    for (int Signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ})
      if (!isIgnored(Signal)) // As by nohup.
        install(Signal, Relay);
  } else {
    for (int Signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
      if (Child || Signal != SIGHUP || !isIgnored(Signal))
        install(Signal, Relay);
    for (int Signal : {SIGPIPE, SIGXFSZ})
      install(Signal, Ignore); // A write then fails with an ordinary error.
  }
  install(SIGCHLD, Default); // If it were ignored, no status could be had.

  sigset_t Stops = stopSignals();
  ::sigprocmask(SIG_BLOCK, Child ? &Stops : nullptr, &EarlierMask);
}

SignalRelay::~SignalRelay() {
  Target = 0;
  NotesAll = DidNoteAll;
  // A stop that the child did not obey is void; ignoring discards it.
  for (int Signal : {SIGTSTP, SIGTTIN, SIGTTOU})
    std::signal(Signal, std::signal(Signal, SIG_IGN));
  ::sigprocmask(SIG_SETMASK, &EarlierMask, nullptr);
  for (const auto &[Signal, Action] : llvm::reverse(EarlierActions))
    ::sigaction(Signal, &Action, nullptr);
}

void SignalRelay::followStop() {
  sigset_t Stops = stopSignals();
  ::sigprocmask(SIG_UNBLOCK, &Stops, nullptr);
  ::sigprocmask(SIG_BLOCK, &Stops, nullptr);
}

void SignalRelay::deferStops() {
  sigset_t Stops = stopSignals();
  ::sigprocmask(SIG_BLOCK, &Stops, nullptr);
}

bool SignalRelay::isStopPending() {
  sigset_t Pending;
  ::sigpending(&Pending);
  return sigismember(&Pending, SIGTSTP);
}

void SignalRelay::setChild(pid_t Child) {
  Target = Child;
  if (Child && Noted)
    ::kill(Child, Noted);
}

pid_t SignalRelay::child() { return Target; }

int lastSignal() { return Received; }

unsigned countCtrlC() { return Presses; }

unsigned countEndRequests() { return EndRequests; }

int pendingInterrupt() { return Noted; }

void noteInterrupt(int Signal) { Noted = Signal; }

Error checkInterrupt() {
  return Noted ? fail("interrupted") : Error::success();
}

void SignalRelay::wakeOnChild() {
  struct sigaction Wake = {};
  Wake.sa_handler = [](int) {};
  Wake.sa_flags = SA_RESTART;
  install(SIGCHLD, Wake);
}

} // namespace zbrs
