//===- Interrupts.cpp - Ends the job in good order on a signal ------------===//

#include "zbrs/Optimize/Interrupts.h"

#include <csignal>

namespace zbrs {

static volatile sig_atomic_t NotedSignal;
static volatile sig_atomic_t RunningChild;

static void onInterrupt(int Signal, siginfo_t *Info, void *) {
  int Saved = errno;
  NotedSignal = Signal;
  // What the terminal sends has reached the child already.
  if (RunningChild && Info->si_code != SI_KERNEL)
    ::kill(RunningChild, Signal);
  errno = Saved;
}

void deferInterrupts() {
  struct sigaction Note = {};
  Note.sa_sigaction = onInterrupt;
  Note.sa_flags = SA_SIGINFO | SA_RESTART;
  for (int Signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ}) {
    struct sigaction Earlier = {};
    ::sigaction(Signal, nullptr, &Earlier);
    if (Earlier.sa_handler != SIG_IGN) // As by nohup.
      ::sigaction(Signal, &Note, nullptr);
  }
  std::signal(SIGCHLD, SIG_DFL); // If it were ignored, no status could be had.
}

int pendingInterrupt() { return NotedSignal; }

void noteInterrupt(int Signal) { NotedSignal = Signal; }

Error checkInterrupt() {
  return NotedSignal ? fail("interrupted") : Error::success();
}

void shareInterruptsWith(pid_t Child) {
  RunningChild = Child;
  if (Child && NotedSignal)
    ::kill(Child, NotedSignal);
}

} // namespace zbrs
