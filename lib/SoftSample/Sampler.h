//===- Sampler.h - Gets the branches of a thread that is due --------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_SAMPLER_H
#define ZBRS_LIB_SOFTSAMPLE_SAMPLER_H

#include "Tracee.h"

#include "zbrs/SoftSample/SoftSample.h"

namespace zbrs {

class Sampler {
public:
  virtual ~Sampler() = default;

  /// \p Thread has stopped, and is due. Returns false if no stack begins there.
  virtual bool begin(Tracee Thread) = 0;
  /// Does what the thread need not wait for, once it has been resumed.
  virtual void flush() {}
  virtual std::optional<LookaheadSummary> summarize() const { return {}; }

  // The rest is for a sampler that follows a thread beyond that one stop.

  virtual bool follows(pid_t) const { return false; }
  /// Whether a trap is on its way, which would kill a thread that was let go.
  virtual bool awaitsTrap(pid_t) const { return false; }
  /// Resumes a thread that is followed.
  virtual void advance(pid_t) {}
  /// Stops following the thread, if it does.
  virtual void end(pid_t) {}
  /// Returns whether the signal was the sampler's own, and not the program's.
  virtual bool claimSignal(pid_t, int) { return false; }
  virtual void onSystemCallStop(pid_t) {}
  virtual void onExec(pid_t) {}
  virtual void onExit(pid_t) {}
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_SAMPLER_H
