// How the guest finds the model: CPUID, the MSR instructions and the NMI.

#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/helper-proto.h"
#include "qemu/main-loop.h"
#include "zen.h"

int ZenGeneration, ZenSkid, ZenFusion;

static void __attribute__((constructor)) readSettings(void) {
  ZenGeneration = atoi(getenv("ZEN_GENERATION") ?: "0");
  ZenSkid = atoi(getenv("ZEN_SKID") ?: "0");
  ZenFusion = atoi(getenv("ZEN_FUSION") ?: "0");
}

void zenExtendCpuid(uint32_t Leaf, uint32_t *A, uint32_t *B, uint32_t *C) {
  enum { HasBrs = 1u << 31, PerfMonV2WithFreezingLbr = 7 };
  enum {
    // Op sampling, with a count of ops, branch targets, long periods, a check
    // of the address, and the bit for fusion.
    IbsOfZen3 = 0x1fd,
    IbsOfZen4 = IbsOfZen3 | 1 << 11,
    IbsOfZen5 = IbsOfZen4 | 1 << 12,
  };
  if (!ZenGeneration)
    return;
  if (Leaf == 0x80000001)
    *C |= CPUID_EXT3_PERFCORE | CPUID_EXT3_IBS | CPUID_EXT3_EXTAPIC;
  if (Leaf == 0x80000008 && ZenGeneration == 3)
    *B |= HasBrs;
  if (Leaf == 0x8000001b)
    *A = (uint32_t[]){IbsOfZen3, IbsOfZen4, IbsOfZen5}[ZenGeneration - 3];
  if (Leaf == 0x80000022 && ZenGeneration > 3) {
    *A = PerfMonV2WithFreezingLbr;
    *B = 16 << 4 | 6; // The depth of the stack, and the counters.
  }
}

static uint64_t *findMsr(CPUX86State *Env, uint32_t Number) {
  if (!ZenGeneration)
    return NULL;
  return zenFindCounterMsr(Env, Number) ?: zenFindIbsMsr(Env, Number);
}

static void setResult(CPUX86State *Env, uint64_t Value) {
  Env->regs[R_EAX] = (uint32_t)Value;
  Env->regs[R_EDX] = Value >> 32;
}

bool zenReadMsr(CPUX86State *Env) {
  uint64_t *Msr = findMsr(Env, Env->regs[R_ECX]);
  if (Msr)
    setResult(Env, *Msr);
  return Msr;
}

bool zenWriteMsr(CPUX86State *Env) {
  uint64_t *Msr = findMsr(Env, Env->regs[R_ECX]);
  if (Msr) {
    *Msr = deposit64(Env->regs[R_EAX], 32, 32, Env->regs[R_EDX]);
    zenApplyCounterMsrs(Env);
  }
  return Msr;
}

void helper_zen_rdpmc(CPUX86State *Env) {
  uint32_t FirstCount = 0xc0010201, Counter = Env->regs[R_ECX];
  setResult(Env, *zenFindCounterMsr(Env, FirstCount + 2 * (Counter % 6)));
}

void zenRaiseNmi(CPUX86State *Env) {
  bool WasLocked = qemu_mutex_iothread_locked();
  if (!WasLocked)
    qemu_mutex_lock_iothread();
  cpu_interrupt(env_cpu(Env), CPU_INTERRUPT_NMI);
  if (!WasLocked)
    qemu_mutex_unlock_iothread();
}
