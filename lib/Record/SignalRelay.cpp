//===- SignalRelay.cpp - Leaves the recorder's signals to the workload ----===//

#include "zbrs/Record/SignalRelay.h"

#include "llvm/ADT/STLExtras.h"

#include <cerrno>

namespace zbrs {

static volatile sig_atomic_t Target;
static volatile sig_atomic_t IsAskedToEnd;

static void relay(int Signal, siginfo_t *Info, void *) {
  int Saved = errno;
  if (!Target)
    IsAskedToEnd = true;
  // What the terminal sends has reached the workload too, and what the workload
  // sends was not meant to come back.
  if (Target && Info->si_code != SI_KERNEL && Info->si_pid != Target)
    ::kill(Target, Signal);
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

SignalRelay::SignalRelay(pid_t Workload) {
  Target = Workload;
  IsAskedToEnd = false;
  struct sigaction Relay = {};
  Relay.sa_sigaction = relay;
  Relay.sa_flags = SA_SIGINFO | SA_RESTART;
  for (int Signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    if (Workload || Signal != SIGHUP || !isIgnored(Signal)) // As by nohup.
      install(Signal, Relay);

  struct sigaction Plain = {};
  Plain.sa_handler = SIG_IGN; // A write then fails with an ordinary error.
  install(SIGXFSZ, Plain);
  install(SIGPIPE, Plain);
  Plain.sa_handler = SIG_DFL; // If it were ignored, no status could be had.
  install(SIGCHLD, Plain);

  sigset_t Stops = stopSignals();
  ::sigprocmask(SIG_BLOCK, Workload ? &Stops : nullptr, &EarlierMask);
}

SignalRelay::~SignalRelay() {
  // A stop that the workload did not obey is void; ignoring discards it.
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

void SignalRelay::forgetWorkload() { Target = 0; }

bool SignalRelay::wasAskedToEnd() { return IsAskedToEnd; }

void SignalRelay::wakeOnChild() {
  struct sigaction Wake = {};
  Wake.sa_handler = [](int) {};
  Wake.sa_flags = SA_RESTART;
  install(SIGCHLD, Wake);
}

} // namespace zbrs
