//===- Ticker.h - Decides when a thread is due for a stack ----------------===//
//
// The tracer wakes by the wall clock, at jittered intervals, and stops the
// threads that have used a period of CPU time and are still running. A sleeping
// thread is never woken.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_TICKER_H
#define ZBRS_LIB_SOFTSAMPLE_TICKER_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <chrono>
#include <csignal>
#include <cstdint>
#include <random>

namespace zbrs {

/// Interrupts the tracer's wait with SIGALRM. Only one may exist at a time.
class Ticker {
public:
  /// \p Period is in nanoseconds.
  explicit Ticker(uint64_t Period);
  Ticker(const Ticker &) = delete;
  ~Ticker();

  /// Runs \p Scan if a tick has come since the last call. Ticks thin out when
  /// it is slow, as with a thousand threads, to leave time for taking stacks.
  void onTick(llvm::function_ref<void()> Scan);

private:
  void arm(std::chrono::nanoseconds AtLeast);

  uint64_t Period;
  std::minstd_rand Jitter;
  struct sigaction EarlierAction;
  sigset_t EarlierMask;
};

/// The CPU time of one thread that no stack stands for yet.
class CpuAccount {
public:
  /// If the thread is due and running, charges it \p Period and returns true.
  bool charge(pid_t Tid, uint64_t Period);
  /// The time between these two calls is spent on us, and does not count.
  void suspend(pid_t Tid);
  void resume(pid_t Tid);

private:
  void update(pid_t Tid);

  uint64_t LastReading = 0;
  uint64_t Balance = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_TICKER_H
