//===- Trace.h - The unit that zbrs counts --------------------------------===//
//
// Two neighbouring stack entries, 0x10->0x40 and then 0x58->0x90, prove that
// the code from 0x40 to 0x58 ran straight through: Trace{0x10, 0x40, 0x58}.
//
// A branch between two files is counted in both, as {From, Outside, Unknown}
// in the first and {Outside, To, RunEnd} in the second.
//
// Skylake sometimes writes its newest entry twice, and a loop with one branch
// looks just the same. Only the code can tell them apart, so such a pair is
// counted as {From, To, Unknown} and {From, To, Repeated}. The second stands
// for {From, To, From} if the code can run from To to From, and else for
// nothing.
//
// IBS samples one branch at a time, as {From, To, Alone}, or as {From, Unknown,
// Alone} if it was not taken. Such a run is known to reach the next branch
// instruction, and no further.
//
// Pre-aggregated text can give a run apart from its branch. The source then
// says only how the run began: with SomeBranch of the same function, SomeEntry
// from another, or SomeReturn.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_COUNTS_TRACE_H
#define ZBRS_COUNTS_TRACE_H

#include "zbrs/Counts/Address.h"

#include "llvm/Support/MathExtras.h"

#include <compare>

namespace zbrs {

/// A taken branch and the straight-line run that followed it.
struct Trace {
  FileOffset From;
  FileOffset To;
  FileOffset RunEnd;

  enum class Kind { Taken, Repeated, AloneTaken, AloneNotTaken, RunOnly };

  Kind kind() const {
    if (From >= FileOffset::SomeBranch && From <= FileOffset::SomeReturn)
      return Kind::RunOnly;
    if (RunEnd == FileOffset::Alone)
      return To == FileOffset::Unknown ? Kind::AloneNotTaken : Kind::AloneTaken;
    return RunEnd == FileOffset::Repeated ? Kind::Repeated : Kind::Taken;
  }
  bool isRunOnly() const { return kind() == Kind::RunOnly; }

  friend auto operator<=>(const Trace &, const Trace &) = default;
};

struct TraceCount {
  uint64_t Taken = 0;
  uint64_t Mispredicted = 0;
  uint64_t InHalf =
      0; ///< The part of Taken that is in the half of SampleSplit.

  TraceCount &operator+=(const TraceCount &Other) {
    Taken = llvm::SaturatingAdd(Taken, Other.Taken);
    Mispredicted = llvm::SaturatingAdd(Mispredicted, Other.Mispredicted);
    InHalf = llvm::SaturatingAdd(InHalf, Other.InHalf);
    return *this;
  }

  friend auto operator<=>(const TraceCount &, const TraceCount &) = default;
};

struct CountedTrace {
  Trace Key;
  TraceCount Count;

  friend auto operator<=>(const CountedTrace &, const CountedTrace &) = default;
};

} // namespace zbrs

#endif // ZBRS_COUNTS_TRACE_H
