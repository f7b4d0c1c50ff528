//===- Hardware.cpp - Which sources a machine has -------------------------===//

#include "Hardware.h"

#include "Rules.h"

namespace zbrs {

/// Names the source to use where there is no branch stack.
static std::string lastResort(const Machine &Host) {
  return Host.Cpu.isArm() ? "use " + Setting::Source + "=ip"
                          : "use " + Setting::Source + "=soft";
}

static Error explainNoPmu(const Machine &Host) {
  if (Host.Cpu.isVirtual())
    return fail("this virtual machine has no PMU",
                "record on bare metal, or use " + Setting::Source + "=soft");
  return fail("the kernel shows no PMU in /sys/bus/event_source/devices",
              "see that /sys is mounted, or " + lastResort(Host));
}

static bool hasBrs(const Machine &Host) {
  const PmuDevice *Core = Host.findPmu("cpu");
  return Core && Core->depth() && Core->Events.contains("branch-brs");
}

bool hasStack(const Machine &Host) {
  return std::ranges::any_of(Host.corePmus(), &PmuDevice::depth);
}

bool hasBranchHardware(const Machine &Host) {
  // A kernel with no driver for BRS does not name its flag either.
  return hasStack(Host) ||
         (!Host.corePmus().empty() && !Host.Cpu.isVirtual() &&
          (Host.Cpu.Flags.contains("brs") ||
           (Host.Cpu.isZen3() && StringRef(Host.Cpu.Name).contains("EPYC") &&
            Host.Kernel < llvm::VersionTuple(5, 19))));
}

static Expected<std::string> findBrs(const Machine &Host) {
  if (hasBrs(Host))
    return formatv("AMD BRS, {0} branches deep", Host.findPmu("cpu")->depth());
  if (hasStack(Host))
    return fail("this processor has LBR rather than BRS",
                "use " + Setting::Source + "=lbr");
  if (Host.Cpu.isVirtual())
    return fail("this is a virtual machine, and KVM gives no guest BRS",
                "record on bare metal, or use " + Setting::Source + "=soft");
  if (Host.Cpu.Flags.contains("brs"))
    return fail(
        "this processor has BRS, but the kernel was built without "
        "CONFIG_PERF_EVENTS_AMD_BRS",
        "boot a kernel with CONFIG_PERF_EVENTS_AMD_BRS=y\nuntil then, use " +
            Setting::Source + "=soft or " + Setting::Source + "=ibs");
  if (Host.Cpu.isZen3() && Host.Kernel < llvm::VersionTuple(5, 19))
    return fail("Linux " + Host.Kernel.getAsString() + " has no driver for BRS",
                "on an EPYC 7003, boot Linux 5.19 or later with "
                "CONFIG_PERF_EVENTS_AMD_BRS=y\nuntil then, use " +
                    Setting::Source + "=soft");
  return fail("this processor has no BRS, which is a feature of EPYC 7003",
              lastResort(Host));
}

static Expected<std::string> findLbr(const Machine &Host) {
  if (hasBrs(Host))
    return fail("this processor has BRS rather than LBR",
                "use " + Setting::Source + "=brs");
  if (!hasStack(Host))
    return fail(Host.Cpu.isVirtual()
                    ? "the hypervisor gives this guest no branch stack"
                    : "the PMU shows no branch stack",
                "LBR takes Intel, Zen4 with Linux 6.1, or Arm BRBE with Linux "
                "6.17; " +
                    lastResort(Host));
  StringRef Kind = "Arm BRBE";
  if (Host.Cpu.isAmd())
    Kind = "AMD LbrExtV2";
  else if (Host.Cpu.isIntel())
    Kind = "Intel LBR";
  unsigned Depth = 0;
  for (const PmuDevice *Pmu : Host.corePmus())
    Depth = std::max(Depth, Pmu->depth());
  return formatv("{0}, {1} branches deep", Kind, Depth);
}

static Expected<std::string> findIbs(const Machine &Host) {
  const PmuDevice *Ibs = Host.findPmu("ibs_op");
  if (!Ibs && Host.Cpu.isAmd() && Host.Cpu.isVirtual())
    return fail("the hypervisor gives this guest no IBS",
                "record on bare metal, or use " + Setting::Source + "=soft");
  if (!Ibs)
    return fail(Host.Cpu.isAmd() ? "the kernel shows no ibs_op PMU"
                                 : "only AMD processors have IBS",
                Host.Cpu.isAmd() ? "see whether the firmware has turned IBS off"
                                 : "leave out " + Setting::Source);
  if (Error Err = requireIbsRights(*Ibs, Host))
    return Err;
  return "AMD IBS, one branch at a time";
}

Expected<std::string> findHardware(SourceKind Source, const Machine &Host) {
  if (Source == SourceKind::Ip)
    return "IP samples, without branches";
  if (Host.corePmus().empty())
    return explainNoPmu(Host);
  if (Source == SourceKind::Brs)
    return findBrs(Host);
  return Source == SourceKind::Lbr ? findLbr(Host) : findIbs(Host);
}

} // namespace zbrs
