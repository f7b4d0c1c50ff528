//===- SampleSelection.h - Which samples the user wants -------------------===//

#ifndef ZBRS_LIB_AGGREGATE_SAMPLESELECTION_H
#define ZBRS_LIB_AGGREGATE_SAMPLESELECTION_H

#include "zbrs/Aggregate/Fold.h"

#include "llvm/ADT/STLExtras.h"
namespace zbrs {

/// Applies the choice of processes and the limit on samples. The limit goes by
/// the order of the stream, so it does not depend on the threads.
class SampleSelection {
public:
  explicit SampleSelection(const FoldOptions &Options)
      : Pids(Options.Pids), Left(Options.MaxSamples) {}

  bool wantsProcess(uint32_t Pid) const {
    return Pids.empty() || llvm::is_contained(Pids, Pid);
  }

  /// Must see the chunks in order. Returns false for those past the limit.
  bool admit(const Chunk &Next) {
    if (!Left)
      return true;
    if (*Left == 0)
      return false;
    LastPosition = Next.Position;
    AllowedInLast = *Left;
    Next.forEachSample([&](const SampleView &Sample) {
      *Left -= *Left && wantsProcess(Sample.Pid);
    });
    return true;
  }

  /// How many of the wanted samples of an admitted chunk are to be counted.
  uint64_t allowance(const Chunk &Admitted) const {
    return Admitted.Position == LastPosition ? AllowedInLast : UINT64_MAX;
  }

private:
  std::span<const uint32_t> Pids;
  std::optional<uint64_t> Left;
  std::optional<uint64_t> LastPosition;
  uint64_t AllowedInLast = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_SAMPLESELECTION_H
