//===- Verify.h - Compares new binaries with old ones ---------------------===//

#ifndef ZBRS_WORKLOAD_VERIFY_H
#define ZBRS_WORKLOAD_VERIFY_H

#include "zbrs/Workload/Harness.h"
#include "zbrs/Workload/Speedup.h"

namespace zbrs {

struct VerifyOptions {
  uint64_t Runs = 10; ///< Of each side, that are timed.
  /// Files and directories that the workload writes.
  std::vector<std::string> Files;
};

struct VerifiedSides {
  /// The files of each side, for the same places.
  std::vector<Overlay> Old;
  std::vector<Overlay> New;
  std::string Sysroot = "/";
  /// The CPU time that the workload took in training, if it ran there.
  double TrainingSeconds = 0;

  // For messages.
  std::string Requester;
  StringRef OldAdjective;
  StringRef NewAdjective;
  std::string Remedy; ///< For a difference.
};

struct CounterChange {
  std::string Name;
  uint64_t Before;
  uint64_t After;
};

struct Verification {
  /// What was equal in every run, such as "standard output".
  std::vector<std::string> Equal;
  bool IsSilent = false; ///< The workload wrote nothing that could be compared.
  Speedup Elapsed;
  Speedup Cpu;
  std::vector<CounterChange> Counters;
};

/// Runs the workload twice with the old side, and fails if verify() would
/// refuse it. Of the files, it need use only one.
Error checkVerifiable(Harness &Runs, const VerifiedSides &Sides,
                      const VerifyOptions &Options);

/// Fails if the workload behaves otherwise with the new side than with the old.
Expected<Verification> verify(Harness &Runs, const VerifiedSides &Sides,
                              const VerifyOptions &Options);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_VERIFY_H
