//===- Verify.h - Compares new binaries with old ones ---------------------===//

#ifndef ZBRS_WORKLOAD_VERIFY_H
#define ZBRS_WORKLOAD_VERIFY_H

#include "zbrs/Workload/Harness.h"
#include "zbrs/Workload/Speedup.h"

namespace zbrs {

struct VerifyOptions {
  uint64_t Runs = 10; ///< The number of timed runs of each side.
  /// Files and directories that the workload writes.
  std::vector<std::string> Files;
  /// The new binaries are to be rejected if the CPU time falls by a lesser
  /// ratio.
  double MinSpeedup = 0;
};

struct VerifiedSides {
  /// The old and the new binaries, to be substituted at the same paths.
  std::vector<Overlay> Old;
  std::vector<Overlay> New;
  std::string Sysroot = "/";
  /// The workload's CPU time in training, or 0 if it was not measured.
  double TrainingSeconds = 0;

  // Phrases for error messages.
  std::string Requester;
  StringRef OldAdjective;
  StringRef NewAdjective;
  std::string Remedy; ///< Advice to give if the sides differ.
};

struct CounterChange {
  std::string Name;
  uint64_t Before;
  uint64_t After;
};

struct Verification {
  /// The outputs that matched in every run, such as "standard output".
  std::vector<std::string> Equal;
  bool IsSilent = false; ///< The workload wrote nothing that could be compared.
  Speedup Elapsed;
  Speedup Cpu;
  std::vector<CounterChange> Counters;

  bool passes(const VerifyOptions &Options) const {
    return Cpu.Ratio >= Options.MinSpeedup;
  }
};

/// Runs the workload twice with the old binaries, and fails if verify() would
/// reject the workload. A run need use only one of the binaries.
Error checkVerifiable(Harness &Runs, const VerifiedSides &Sides,
                      const VerifyOptions &Options);

/// Times both sides. Fails if the new binaries change the workload's behaviour.
Expected<Verification> verify(Harness &Runs, const VerifiedSides &Sides,
                              const VerifyOptions &Options);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_VERIFY_H
