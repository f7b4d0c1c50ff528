//===- Machine.h - The processor and its PMUs -----------------------------===//
//
// What a machine can sample is read from sysfs, never inferred from the model:
// AMD's family 25 holds parts with BRS, parts with LBR and parts with neither.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PMU_MACHINE_H
#define ZBRS_PMU_MACHINE_H

#include "zbrs/Pmu/Access.h"

#include "llvm/Support/VersionTuple.h"

#include <map>
#include <set>

namespace zbrs {

/// A directory of /sys/bus/event_source/devices.
struct PmuDevice {
  /// The files of a subdirectory by name, without trailing space.
  using Files = std::map<std::string, std::string, std::less<>>;

  std::string Name;
  uint32_t Type = 0;
  std::vector<unsigned> Cpus; ///< Empty if it serves them all.
  Files Caps;
  Files Formats;
  Files Events;

  /// The number in caps/<Cap>, or 0.
  unsigned capability(StringRef Cap) const;
  /// The entries in its branch stack, or 0 if it has none.
  unsigned depth() const { return capability("branches"); }
  /// Whether it counts a core's own events, such as cycles.
  bool isCore() const;
};

struct Processor {
  std::string Vendor;
  std::string Name;
  unsigned Family = 0;
  unsigned Model = 0;
  unsigned Stepping = 0;
  std::set<std::string, std::less<>> Flags;

  bool isAmd() const { return Vendor == "AuthenticAMD"; }
  bool isIntel() const { return Vendor == "GenuineIntel"; }
  bool isArm() const { return StringRef(Name).starts_with("Arm part "); }
  bool isVirtual() const { return Flags.contains("hypervisor"); }
  bool isZen3() const;
  /// As in perf.data, such as "AuthenticAMD,25,1,1"; empty except on x86.
  std::string cpuId() const;
};

struct Machine {
  Processor Cpu;
  std::vector<PmuDevice> Pmus; ///< Sorted by type.
  llvm::VersionTuple Kernel;
  Access Rights;

  const PmuDevice *findPmu(StringRef Name) const;
  /// One PMU; several on a hybrid part; none in most guests.
  std::vector<const PmuDevice *> corePmus() const;
};

/// Reads the hardware's description under \p Root. The rights are always those
/// of this process on the running kernel.
Expected<Machine> probeMachine(StringRef Root = "/");

} // namespace zbrs

#endif // ZBRS_PMU_MACHINE_H
