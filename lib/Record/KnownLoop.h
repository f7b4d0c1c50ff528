//===- KnownLoop.h - A loop whose branches are known ----------------------===//

#ifndef ZBRS_LIB_RECORD_KNOWNLOOP_H
#define ZBRS_LIB_RECORD_KNOWNLOOP_H

#include <cstdint>
#include <span>

namespace zbrs {

/// Each field is an offset from the start of the code.
struct KnownBranch {
  uint32_t From;
  uint32_t Compare; ///< What it may be fused with; else the same as From.
  uint32_t To;

  bool startsAt(uint64_t Offset) const {
    return Offset == From || Offset == Compare;
  }
};

struct KnownLoop {
  static constexpr uint64_t Rounds = 25'000'000;

  uintptr_t Address;
  uint32_t Size;
  /// Those of one round, in the order in which they are taken.
  std::span<const KnownBranch> Taken;
  KnownBranch NeverTaken;
};

KnownLoop describeKnownLoop();

} // namespace zbrs

#endif // ZBRS_LIB_RECORD_KNOWNLOOP_H
