//===- SelfTest.h - Holds a source against known branches -----------------===//

#ifndef ZBRS_RECORD_SELFTEST_H
#define ZBRS_RECORD_SELFTEST_H

#include "zbrs/Record/Record.h"

namespace zbrs {

struct SelfTestResult {
  uint64_t Samples = 0;
  double CpuSeconds = 0;
  uint64_t TakenBranches = 0; ///< By the program, in all.
  /// Nothing if the event's rate cannot be foretold.
  std::optional<double> ExpectedSamples;

  double MeanDepth = 0;
  unsigned ExpectedDepth = 0; ///< Zero unless hardware says.

  /// Shares of the recorded branches in the program's loop.
  double Fitting = 0;
  double Fused = 0; ///< They fit, and give a compare for its jump.

  std::vector<Diagnostic> Warnings;
  std::vector<Diagnostic> Faults;
};

void runSelfTestProgram();

/// The command of \p Options must start this very program, and have it call
/// runSelfTestProgram(). Its output is ignored.
Expected<SelfTestResult> selfTest(RecordOptions Options,
                                  const RecordHooks &Hooks);

} // namespace zbrs

#endif // ZBRS_RECORD_SELFTEST_H
