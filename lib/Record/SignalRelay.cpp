//===- SignalRelay.cpp - Leaves the recorder's signals to the workload ----===//

#include "zbrs/Record/SignalRelay.h"

#include <cerrno>

namespace zbrs {

static volatile sig_atomic_t Target;

static void relay(int Signal, siginfo_t *Info, void *) {
  int Saved = errno;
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

SignalRelay::SignalRelay(pid_t Workload) {
  Target = Workload;
  auto Install = [&](int Signal, const struct sigaction &Action) {
    EarlierActions.push_back({Signal, {}});
    ::sigaction(Signal, &Action, &EarlierActions.back().second);
  };
  struct sigaction Relay = {};
  Relay.sa_sigaction = relay;
  Relay.sa_flags = SA_SIGINFO | SA_RESTART;
  for (int Signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    Install(Signal, Relay);

  struct sigaction Plain = {};
  Plain.sa_handler = SIG_IGN; // A file size limit is then an ordinary error.
  Install(SIGXFSZ, Plain);
  Plain.sa_handler = SIG_DFL; // If it were ignored, no status could be had.
  Install(SIGCHLD, Plain);

  sigset_t Stops = stopSignals();
  ::sigprocmask(SIG_BLOCK, &Stops, &EarlierMask);
}

SignalRelay::~SignalRelay() {
  // A stop that the workload did not obey is void; ignoring discards it.
  for (int Signal : {SIGTSTP, SIGTTIN, SIGTTOU})
    std::signal(Signal, std::signal(Signal, SIG_IGN));
  ::sigprocmask(SIG_SETMASK, &EarlierMask, nullptr);
  for (const auto &[Signal, Action] : EarlierActions)
    ::sigaction(Signal, &Action, nullptr);
}

void SignalRelay::followStop() {
  sigset_t Stops = stopSignals();
  ::sigprocmask(SIG_UNBLOCK, &Stops, nullptr);
  ::sigprocmask(SIG_BLOCK, &Stops, nullptr);
}

void SignalRelay::forgetWorkload() { Target = 0; }

} // namespace zbrs
