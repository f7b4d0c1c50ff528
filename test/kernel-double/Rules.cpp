//===- Rules.cpp - When perf_event_open fails -----------------------------===//

#include "Rules.h"

#include <bit>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <initializer_list>
#include <sys/mman.h>
#include <unistd.h>

namespace zbrs::kernel {
namespace {

struct Rule {
  const char *Name;
  int Code;
  bool IsBroken;
};

constexpr uint64_t KernelLevels =
    PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV;
constexpr uint64_t Levels = PERF_SAMPLE_BRANCH_USER | KernelLevels;
constexpr uint64_t Transactions = PERF_SAMPLE_BRANCH_ABORT_TX |
                                  PERF_SAMPLE_BRANCH_IN_TX |
                                  PERF_SAMPLE_BRANCH_NO_TX;
constexpr uint64_t BranchKinds =
    PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL |
    PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL |
    PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP |
    PERF_SAMPLE_BRANCH_CALL;
constexpr uint64_t MaxSampleRate = 100000;
constexpr uint64_t IbsCountOps = 1 << 19;

Verdict firstBroken(std::initializer_list<Rule> Rules) {
  for (const Rule &Candidate : Rules)
    if (Candidate.IsBroken)
      return Rejection{Candidate.Name, Candidate.Code};
  return std::nullopt;
}

bool wantsStacks(const perf_event_attr &A) {
  return A.sample_type & PERF_SAMPLE_BRANCH_STACK;
}

// kernel/events/core.c: perf_copy_attr, perf_event_open and perf_event_alloc.
Verdict judgeGeneric(const Setup &World, Event &E, unsigned long Flags) {
  perf_event_attr &A = E.Attr;
  auto &Mask = A.branch_sample_type;
  if (wantsStacks(A) && !(Mask & Levels))
    Mask |= (A.exclude_user ? 0 : PERF_SAMPLE_BRANCH_USER) |
            (A.exclude_kernel ? 0 : PERF_SAMPLE_BRANCH_KERNEL) |
            (A.exclude_hv ? 0 : PERF_SAMPLE_BRANCH_HV);
  bool UserOnly = !World.mayProfileKernel();
  return firstBroken({
      {"G1", EINVAL, Flags > 15},
      {"G2", E2BIG, A.size && (A.size < 64 || A.size > 4096)},
      {"G3", EINVAL,
       A.__reserved_1 || A.__reserved_2 || A.__reserved_3 ||
           A.sample_type >> 25 || A.read_format >> 5},
      {"G4", EINVAL, wantsStacks(A) && (Mask >> 19 || !(Mask & ~Levels))},
      {"G6", EACCES, wantsStacks(A) && Mask & KernelLevels && UserOnly},
      {"G7", EINVAL,
       (A.sample_type & PERF_SAMPLE_WEIGHT &&
        A.sample_type & PERF_SAMPLE_WEIGHT_STRUCT) ||
           (A.inherit_thread && !A.inherit) ||
           (A.remove_on_exec && A.enable_on_exec) ||
           (A.sigtrap && !A.remove_on_exec)},
      {"G8", EACCES, World.Paranoid >= 3 && !World.IsPrivileged},
      {"G9", EACCES,
       (!A.exclude_kernel && UserOnly) ||
           (A.namespaces && !World.IsPrivileged)},
      {"G10", EINVAL,
       A.freq ? A.sample_freq > MaxSampleRate : A.sample_period >> 63 != 0},
      {"G11", EACCES, A.sample_type & PERF_SAMPLE_PHYS_ADDR && UserOnly},
      {"G12", ESRCH, E.Pid > 0 && ::kill(E.Pid, 0) != 0 && errno == ESRCH},
      {"G14", EINVAL,
       E.Cpu < -1 || E.Cpu >= Machine::Cpus || (E.Pid == -1 && E.Cpu == -1)},
      {"G15", EINVAL, A.inherit && A.sample_type & PERF_SAMPLE_READ},
  });
}

// kernel/events/core.c: perf_init_event.
std::optional<Pmu> findOwner(const Machine &Host, const perf_event_attr &A) {
  uint32_t Type = A.type;
  if (Type == PERF_TYPE_SOFTWARE)
    return Pmu::Software;
  if (Host.Maker == Vendor::None)
    return std::nullopt;
  if (Type == PERF_TYPE_HARDWARE || Type == PERF_TYPE_HW_CACHE) {
    Type = A.config >> 32;
    if (!Type)
      return Pmu::Core;
    if (!Host.AtomType && Host.Maker != Vendor::Arm)
      return std::nullopt;
  }
  if (Type == PERF_TYPE_RAW || Type == Host.CoreType)
    return Pmu::Core;
  if (Type == Host.AtomType)
    return Pmu::Atom;
  if (Type == Host.IbsType)
    return Pmu::IbsOp;
  return std::nullopt;
}

// arch/x86/events/amd/ibs.c: perf_ibs_init.
Verdict judgeIbs(const Machine &Host, const perf_event_attr &A,
                 uint64_t Config) {
  uint64_t Count = Config & 0x7f0ffff;
  uint64_t Known = 0x7f0ffff | IbsCountOps | (Host.HasZen4Ibs ? 1 << 16 : 0);
  bool IsNew = Host.hasSoftwareFilter();
  bool ExcludesContext = A.exclude_host || A.exclude_guest || A.exclude_idle;
  bool ExcludesLevel = A.exclude_user || A.exclude_kernel || A.exclude_hv;
  uint64_t Latency = Host.HasLoadLatency ? A.config1 & 0xfff : 0;
  return firstBroken({
      {"S1", EINVAL, (Config & ~Known) != 0},
      {"S2", EOPNOTSUPP, IsNew && wantsStacks(A)},
      {"S3", EINVAL,
       IsNew && (ExcludesContext || (ExcludesLevel && !(A.config2 & 1)))},
      {"S5", EINVAL, !A.sample_period == !Count},
      {"S6", EINVAL,
       (Host.Release >= 615 && !A.freq && A.sample_period &&
        A.sample_period < 0x90) ||
           (Latency && (Latency < 128 || Latency > 2048))},
      {"S7", EINVAL, !IsNew && (ExcludesContext || ExcludesLevel)},
  });
}

bool isUnknownGeneric(const perf_event_attr &A) {
  return A.type == PERF_TYPE_HARDWARE &&
         uint32_t(A.config) >= PERF_COUNT_HW_MAX;
}

// arch/x86/events/amd/: core.c, brs.c and lbr.c.
Verdict judgeAmd(const Machine &Host, Event &E) {
  const perf_event_attr &A = E.Attr;
  bool IsRaw = A.type == PERF_TYPE_RAW;
  if (A.precise_ip) {
    bool IsCycles = IsRaw ? A.config == 0x76
                          : A.type == PERF_TYPE_HARDWARE && A.config == 0;
    bool IsOps = IsRaw && A.config == 0xc1;
    if (Verdict Failed = firstBroken({{"A1", EOPNOTSUPP, A.precise_ip == 3},
                                      {"A2", ENOENT, !IsCycles && !IsOps}}))
      return Failed;
    E.Owner = Pmu::IbsOp;
    return judgeIbs(Host, A, IsOps ? IbsCountOps : 0);
  }
  bool IsBrs = wantsStacks(A) && Host.Stacks == StackUnit::Brs;
  bool IsLbr = wantsStacks(A) && Host.Stacks == StackUnit::LbrExtV2;
  uint64_t Mask = A.branch_sample_type;
  return firstBroken({
      {"A3", EOPNOTSUPP, wantsStacks(A) && !Host.Depth},
      {"X6", EINVAL, isUnknownGeneric(A)},
      {"B1", EINVAL, IsBrs && !A.sample_period},
      {"B2", EINVAL, IsBrs && (!IsRaw || (A.config & 0xfff84ffff) != 0xc4)},
      {"B3", EINVAL, IsBrs && A.freq},
      {"B4", EINVAL, IsBrs && A.sample_period <= Host.Depth},
      {"B5", EINVAL, IsBrs && (Mask & ~Levels) != PERF_SAMPLE_BRANCH_ANY},
      {"L1", EINVAL, IsLbr && !A.sample_period && Host.Release < 610},
      {"L2", EOPNOTSUPP,
       IsLbr &&
           Mask & (Transactions | PERF_SAMPLE_BRANCH_CALL_STACK |
                   PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES)},
  });
}

// arch/x86/events/: core.c, intel/core.c and intel/lbr.c.
Verdict judgeIntel(const Machine &Host, const Event &E) {
  const perf_event_attr &A = E.Attr;
  uint64_t Mask = wantsStacks(A) ? A.branch_sample_type : 0;
  bool IsBts = !A.freq && A.sample_period == 1 &&
               (A.type == PERF_TYPE_HARDWARE
                    ? uint32_t(A.config) == PERF_COUNT_HW_BRANCH_INSTRUCTIONS
                    : (A.config & 0xffff) == 0xc4);
  // Sapphire Rapids' cores, which Alder Lake shares, need mem-loads-aux first.
  bool LacksAux = Host.AtomType && E.Owner == Pmu::Core &&
                  (A.config & 0xffff) == 0x1cd &&
                  A.sample_type & PERF_SAMPLE_DATA_SRC &&
                  (E.LeaderConfig.value_or(0) & 0xffff) != 0x8203;
  // A top-down metric is a share of the slots event, 0x400.
  bool IsMetric = A.type != PERF_TYPE_HARDWARE && (A.config & 0xf8ff) == 0x8000;
  return firstBroken({
      {"X1", ENOENT,
       Host.AtomType && E.Cpu >= 0 &&
           (E.Cpu >= Machine::FirstAtomCpu) != (E.Owner == Pmu::Atom)},
      {"X3", EINVAL, A.precise_ip && !A.sample_period},
      {"X6", EINVAL, isUnknownGeneric(A)},
      {"I1", EOPNOTSUPP, IsBts && (!A.exclude_kernel || A.precise_ip)},
      {"I3", EINVAL, Mask & PERF_SAMPLE_BRANCH_CALL_STACK && Mask & 0x7f8},
      {"I6", EINVAL, IsMetric && (A.sample_period || E.LeaderConfig != 0x400)},
      {"I7", ENODATA, LacksAux},
  });
}

// drivers/perf/: arm_pmuv3.c and arm_brbe.c.
Verdict judgeArm(const Machine &Host, const perf_event_attr &A) {
  uint64_t Mask = A.branch_sample_type;
  return firstBroken({
      {"R2", EOPNOTSUPP, wantsStacks(A) && !Host.Depth},
      {"R3", EOPNOTSUPP,
       A.exclude_idle ||
           (wantsStacks(A) &&
            (Mask & (Transactions | PERF_SAMPLE_BRANCH_CALL_STACK) ||
             !(Mask & BranchKinds) || A.exclude_host ||
             (A.exclude_user && A.exclude_kernel)))},
  });
}

Verdict judgeByOwner(const Setup &World, Event &E) {
  const Machine &Host = World.Host;
  std::optional<Pmu> Owner = findOwner(Host, E.Attr);
  if (!Owner)
    return Rejection{"G16", ENOENT};
  E.Owner = *Owner;
  if (E.Owner == Pmu::Software)
    return firstBroken({{"G17", EOPNOTSUPP, wantsStacks(E.Attr)}});
  if (E.Owner == Pmu::IbsOp)
    return judgeIbs(Host, E.Attr, E.Attr.config);
  if (World.IsBusy && Host.Maker != Vendor::Arm)
    return Rejection{"X2", EBUSY};
  if (Host.Maker == Vendor::Amd)
    return judgeAmd(Host, E);
  return Host.Maker == Vendor::Intel ? judgeIntel(Host, E)
                                     : judgeArm(Host, E.Attr);
}

} // namespace

Verdict judgeOpen(const Setup &World, Event &Opened, unsigned long Flags) {
  if (Verdict Failed = judgeGeneric(World, Opened, Flags))
    return Failed;
  if (Verdict Failed = judgeByOwner(World, Opened))
    return Failed;
  const perf_event_attr &A = Opened.Attr;
  return firstBroken({
      {"mediated PMU", EOPNOTSUPP,
       World.HasMediatedGuest && !A.exclude_guest &&
           Opened.Owner != Pmu::Software && Opened.Owner != Pmu::IbsOp},
      {"T1", EINVAL,
       A.use_clockid && Opened.Owner != Pmu::Software &&
           A.clockid != CLOCK_MONOTONIC && A.clockid != CLOCK_MONOTONIC_RAW},
      {"T2", EACCES,
       Opened.Pid == -1 && World.Paranoid >= 1 && !World.IsPrivileged},
      {"T3", EINVAL,
       Opened.Owner == Pmu::IbsOp && Opened.Pid != -1 &&
           World.Host.Release < 602},
  });
}

Verdict judgeMap(const Setup &World, const Event &Mapped, int Flags,
                 uint64_t Pages, uint64_t PagesInUse) {
  // The default perf_event_mlock_kb, for a user whose RLIMIT_MEMLOCK is spent.
  uint64_t Allowance = (512 * 1024 / ::getpagesize() + 1) * Machine::Cpus;
  return firstBroken({
      {"M1", EINVAL,
       (Mapped.Attr.inherit && Mapped.Cpu == -1) || !(Flags & MAP_SHARED) ||
           !Pages || std::popcount(Pages - 1) > 1},
      {"M2", EPERM,
       !World.IsPrivileged && World.Paranoid >= 0 &&
           PagesInUse + Pages > Allowance},
  });
}

} // namespace zbrs::kernel
