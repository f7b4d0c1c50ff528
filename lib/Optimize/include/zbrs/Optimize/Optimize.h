//===- Optimize.h - From a binary and a workload to a faster binary -------===//

#ifndef ZBRS_OPTIMIZE_OPTIMIZE_H
#define ZBRS_OPTIMIZE_OPTIMIZE_H

#include "zbrs/Optimize/Speedup.h"
#include "zbrs/Pmu/Planner.h"
#include "zbrs/Support/Failure.h"

#include <functional>
#include <optional>
#include <vector>

namespace zbrs {

struct OptimizeOptions {
  std::string Binary;
  std::string Output;

  std::vector<std::string> Command;
  uint64_t Runs = 1;
  /// Its source and its rate; by default, the best that the machine has.
  Request Sampling;
  std::optional<uint64_t> Overhead; ///< A cap for the soft source, in percent.
  /// Count with llvm-bolt's instrumentation, and sample nothing.
  bool Instruments = false;
  std::string Sysroot = "/";
  /// fdata, YAML or a recording. With one, Command serves only to verify.
  std::string Profile;
  std::string SavedProfile;

  std::string Bolt; ///< Empty to search for it.
  std::vector<std::string> BoltArgs;
  bool ShowsBoltLog = false;

  bool Verify = false;
  uint64_t VerifyRuns = 10;
};

/// Both must be set.
struct OptimizeHooks {
  std::function<void(const Twine &)> OnStep;
  std::function<void(const Diagnostic &)> OnWarning;
};

struct CounterChange {
  std::string Name;
  uint64_t Before;
  uint64_t After;
};

struct Verification {
  /// What was equal in every run, such as "standard output".
  std::vector<StringRef> Equal;
  Speedup Elapsed;
  Speedup Cpu;
  std::vector<CounterChange> Counters;
};

struct UnmovedFunction {
  std::string Name;
  double Share; ///< Of the profile.
  std::string Reason;
};

/// What llvm-bolt has in fact done with the profile.
struct Coverage {
  size_t MovedFunctions = 0;
  double MovedShare = 0;
  std::vector<UnmovedFunction> Unmoved; ///< The hottest few.
  uint64_t SizeBefore = 0;
  uint64_t SizeAfter = 0;
};

struct OptimizeResult {
  Coverage Layout;
  std::optional<Verification> Verified;
};

/// The output appears only if every step succeeds. While the workload runs,
/// this process's standard input is replaced.
Expected<OptimizeResult> optimize(const OptimizeOptions &Options,
                                  const OptimizeHooks &Hooks);

} // namespace zbrs

#endif // ZBRS_OPTIMIZE_OPTIMIZE_H
