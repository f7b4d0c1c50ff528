//===- Machine.h - The machines that the double can be --------------------===//
//
// These descriptions are the double's own. They must not be derived from the
// sysfs fixtures or from lib/Pmu, whose reading of the fixtures they check.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TEST_KERNEL_DOUBLE_MACHINE_H
#define ZBRS_TEST_KERNEL_DOUBLE_MACHINE_H

#include <cstdint>
#include <string>

namespace zbrs::kernel {

enum class Vendor { None, Amd, Intel, Arm };
enum class StackUnit { Absent, Brs, LbrExtV2, IntelLbr, Brbe };

struct Machine {
  static constexpr int Cpus = 2;
  static constexpr int FirstAtomCpu = 1;

  const char *Name;
  unsigned Release; ///< Of Linux: 601 is 6.1.
  Vendor Maker = Vendor::None;
  StackUnit Stacks = StackUnit::Absent;
  unsigned Depth = 0;
  uint32_t CoreType = 4;
  uint32_t AtomType = 0; ///< A hybrid part's second PMU.
  uint32_t IbsType = 0;
  bool HasZen4Ibs = false;
  bool HasLoadLatency = false;

  bool hasSoftwareFilter() const { return Release >= 614; }
};

/// What test/bin/on-machine asked for.
struct Setup {
  Machine Host;
  int Paranoid = 2;
  bool IsPrivileged = true;
  /// The user filter tests only the target of a branch, as it used to.
  bool KeepsKernelSources = false;
  bool IsBusy; ///< Another driver holds the registers of the core PMU.
  bool HasMediatedGuest; ///< A guest has been given the core PMU.
  /// The share of the time for which an event holds its counter.
  unsigned RunningPercent = 100;
  std::string Feed;

  bool mayProfileKernel() const { return IsPrivileged || Paranoid <= 1; }
};

/// Reads the environment, and removes the double from it, so that the workload
/// runs on the real kernel.
Setup takeSetup();

[[noreturn]] void die(const std::string &Message);

} // namespace zbrs::kernel

#endif // ZBRS_TEST_KERNEL_DOUBLE_MACHINE_H
