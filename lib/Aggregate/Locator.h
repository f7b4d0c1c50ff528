//===- Locator.h - From a runtime address to a place in a file ------------===//

#ifndef ZBRS_LIB_AGGREGATE_LOCATOR_H
#define ZBRS_LIB_AGGREGATE_LOCATOR_H

#include "Timeline.h"

#include <array>

namespace zbrs {

/// One thread's view of the Timeline, which must not change while it lives.
/// Neighbouring samples and entries mostly share their process and mapping, so
/// it remembers the last ones.
class Locator {
public:
  explicit Locator(const Timeline &History) : History(History) {}

  void enter(uint32_t NewPid, uint64_t Time) {
    if (Current.Space && NewPid == Pid && Current.Begin <= Time &&
        Time <= Current.Last)
      return;
    Pid = NewPid;
    Current = History.find(Pid, Time);
    Recent = {};
  }

  const AddressSpace &space() const { return *Current.Space; }

  /// The result is valid until the next call.
  const Mapping &mappingAt(RuntimeAddress Address) {
    if (!Recent[0].contains(raw(Address))) [[unlikely]] {
      std::swap(Recent[0], Recent[1]);
      if (!Recent[0].contains(raw(Address)))
        Recent[0] = Current.Space->find(raw(Address));
    }
    return Recent[0];
  }

  Place locate(RuntimeAddress Address) {
    return mappingAt(Address).placeOf(raw(Address));
  }

private:
  const Timeline &History;
  uint32_t Pid = 0;
  Timeline::Span Current{};
  std::array<Mapping, 2> Recent;
};

/// The two address spaces of a sample.
struct SampleSpaces {
  explicit SampleSpaces(const Timeline &History)
      : User(History), Kernel(History) {}

  void enter(uint32_t Pid, uint64_t Time) {
    User.enter(Pid, Time);
    Kernel.enter(KernelPid, Time);
  }

  Locator User, Kernel;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_LOCATOR_H
