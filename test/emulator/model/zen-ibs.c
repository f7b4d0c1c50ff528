// IBS op sampling. An op is an instruction, or a fused pair.
//
// There is no cache. So that tests can have both kinds of load, one from an odd
// page misses, and one from an even page hits.

#include "qemu/osdep.h"

#include "cpu.h"
#include "zen.h"

enum { IsEnabled = 1 << 17, IsValid = 1 << 18 };
enum { MissLatency = 300 };
#define FILTERS_LOADS BIT_ULL(63)

/// In the order of their numbers.
typedef struct QEMU_ALIGNED(64) {
  uint64_t Control, Rip, Data, Data2, Data3, Linear, Physical, Interrupt;
  uint64_t Target;
} Ibs;

static Ibs Units[ZenMaxCpus];

uint64_t *zenFindIbsMsr(CPUX86State *Env, uint32_t Number) {
  enum { First = 0xc0011033, HasInterruptEntry = 1 << 8 };
  Ibs *Self = &Units[env_cpu(Env)->cpu_index];
  Self->Interrupt = HasInterruptEntry;
  return Number - First <= 8 ? (uint64_t *)Self + (Number - First) : NULL;
}

static void describeOp(CPUX86State *Env, Ibs *Self, const ZenRetired *Done,
                       unsigned Index) {
  const ZenBlock *Block = Done->Block;
  const ZenOp *Op = &Block->Ops[Index];
  Self->Rip = Done->Start + Op->Offset;
  Self->Data = Self->Data3 = Self->Linear = Self->Target = 0;
  if (Index == Block->OpCount - 1 && Block->Kind != ZenNoBranch) {
    Self->Data = (uint64_t)(Block->Kind == ZenReturn) << 34 |
                 (uint64_t)Done->IsTaken << 35 | BIT_ULL(37) |
                 (uint64_t)Block->IsFused << 39;
    Self->Target = Done->To;
  }
  if (Op->IsLoad) {
    enum { Loads = 1, Misses = 1 << 7, HasAddress = 1 << 17 };
    Self->Linear = Env->ZenLoads[Op->Instruction];
    Self->Data3 = Loads | HasAddress;
    if (Self->Linear & TARGET_PAGE_SIZE)
      Self->Data3 |= Misses | (uint64_t)MissLatency << 32;
  }
}

static bool passesFilter(const Ibs *Self) {
  unsigned Threshold = (extract64(Self->Control, 59, 4) + 1) * 128;
  return !(Self->Control & FILTERS_LOADS) ||
         extract64(Self->Data3, 32, 16) > Threshold;
}

void zenSampleOps(CPUX86State *Env, const ZenRetired *Done) {
  Ibs *Self = &Units[env_cpu(Env)->cpu_index];
  if ((Self->Control & (IsEnabled | IsValid)) != IsEnabled)
    return;
  uint64_t Period =
      extract64(Self->Control, 0, 16) << 4 | (Self->Control & 0x7f << 20);
  uint64_t Count = extract64(Self->Control, 32, 27);
  unsigned Ops = Done->Block->OpCount;
  if (Count + Ops <= Period) {
    Count += Ops;
  } else {
    describeOp(Env, Self, Done, Period - MIN(Count, Period));
    // The next period starts at a random count, so as not to keep step with a
    // loop.
    Count = g_random_int() % 128;
    if (passesFilter(Self)) {
      Self->Control |= IsValid;
      zenRaiseNmi(Env);
    }
  }
  Self->Control = deposit64(Self->Control, 32, 27, Count);
}
