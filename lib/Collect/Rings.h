//===- Rings.h - The buffers that the kernel writes records to ------------===//
//
// There is one ring for each CPU, which all events on that CPU share.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_RINGS_H
#define ZBRS_LIB_COLLECT_RINGS_H

#include "Kernel.h"

#include "zbrs/Support/LLVM.h"

#include <map>
#include <vector>

namespace zbrs {

class Rings {
public:
  /// \p Event must outlive this. If \p FollowsTarget, its hang-up counts
  /// towards haveHungUp().
  void add(unsigned Cpu, int Event, bool FollowsTarget);

  /// Gives each ring \p MaxPages, a power of two, or by default a size that
  /// suits the number of CPUs. They get fewer if no more may be locked.
  Error map(std::optional<size_t> MaxPages);
  size_t pages() const { return Pages; }

  /// Returns when a ring is half full, an event hangs up, or a signal comes.
  void wait(std::chrono::milliseconds Timeout);
  /// Whether all tasks of the target, and their descendants, have ended.
  bool haveHungUp() const;

  /// Moves all waiting records to the end of \p Out.
  void drain(std::vector<uint8_t> &Out);
  /// Whether the last records of some ring may have left no room for more.
  bool endedFull() const;

private:
  struct Ring {
    std::vector<int> Events; ///< The first one owns the memory.
    std::vector<int> Live;   ///< Any one of these tells when the ring fills.
    kernel::RingMemory Memory;
    bool WasFull = false;
  };

  int tryToMap();

  std::map<unsigned, Ring> ByCpu;
  size_t Pages = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_RINGS_H
