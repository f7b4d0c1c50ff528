// The core's counters, and the two branch stacks: BRS and LbrExtV2.
//
// A cycle is an instruction, and every branch is predicted.

#include "qemu/osdep.h"

#include "cpu.h"
#include "zen.h"

enum { Counters = 6, Depth = 16 };
enum {
  CountsUser = 1 << 16,
  CountsKernel = 1 << 17,
  Interrupts = 1 << 20,
  IsEnabled = 1 << 22,
};
enum { BrsEnabled = 1 << 2, BrsValid = 1 << 5, LbrEnabled = 1 << 6 };
#define COUNTER_RANGE BIT_ULL(48)
#define LBR_FROZEN BIT_ULL(58)
#define LBR_VALID BIT_ULL(63)

typedef struct QEMU_ALIGNED(64) {
  struct {
    uint64_t Control, Count;
  } Counter[Counters];
  struct {
    uint64_t From, To;
  } Stack[Depth];
  uint64_t LbrFilter, Config;
  uint64_t GlobalStatus, GlobalControl, StatusToClear;

  /// A bit for each counter that counts in the kernel, and in user code.
  unsigned Active[2];
  /// The blocks until an overflow takes effect, or zero.
  unsigned SkidLeft;
  bool StartsBrs;
  /// BRS holds the NMI until its stack is full.
  bool HoldsNmi;
  uint32_t Random;
} Core;

static Core Cores[ZenMaxCpus];

static Core *coreOf(CPUX86State *Env) {
  return &Cores[env_cpu(Env)->cpu_index];
}

uint64_t *zenFindCounterMsr(CPUX86State *Env, uint32_t Number) {
  Core *Self = coreOf(Env);
  switch (Number) {
  case 0xc0010200 ... 0xc0010200 + 2 * Counters - 1:
    return (uint64_t *)Self->Counter + (Number - 0xc0010200);
  case 0xc0010300 ... 0xc0010300 + 2 * Depth - 1:
    return (uint64_t *)Self->Stack + (Number - 0xc0010300);
  case 0xc000010e:
    return &Self->LbrFilter;
  case 0xc000010f:
    return &Self->Config;
  case 0xc0000300:
    return &Self->GlobalStatus;
  case 0xc0000301:
    return &Self->GlobalControl;
  case 0xc0000302:
    return &Self->StatusToClear;
  }
  return NULL;
}

static void releaseNmi(CPUX86State *Env, Core *Self) {
  Self->HoldsNmi = false;
  zenRaiseNmi(Env);
}

void zenApplyCounterMsrs(CPUX86State *Env) {
  Core *Self = coreOf(Env);
  Self->GlobalStatus &= ~Self->StatusToClear;
  Self->StatusToClear = Self->Active[0] = Self->Active[1] = 0;
  for (unsigned I = 0; I < Counters; ++I) {
    uint64_t Control = Self->Counter[I].Control;
    Self->Counter[I].Count %= COUNTER_RANGE;
    if (!(Control & IsEnabled) ||
        (ZenGeneration > 3 && !(Self->GlobalControl & BIT(I))))
      continue;
    Self->Active[0] |= Control & CountsKernel ? BIT(I) : 0;
    Self->Active[1] |= Control & CountsUser ? BIT(I) : 0;
  }
  if (Self->HoldsNmi && !(Self->Config & BrsEnabled))
    releaseNmi(Env, Self);
}

static void addToBrs(CPUX86State *Env, Core *Self, const ZenRetired *Done) {
  unsigned Slot = extract64(Self->Config, 16, 4);
  Self->Stack[Slot].From = Done->From;
  Self->Stack[Slot].To = Done->To;
  Self->Config = deposit64(Self->Config | BrsValid, 16, 4, Slot + 1);
  if (Slot == Depth - 1) {
    Self->Config &= ~(uint64_t)BrsEnabled;
    releaseNmi(Env, Self);
  }
}

static void addToLbr(Core *Self, const ZenRetired *Done) {
  // The filter's bits suppress: 0 and 1 by the target's level, others by kind.
  bool GoesToUser = (int64_t)Done->To >= 0;
  if (Self->LbrFilter & (BIT(GoesToUser) | BIT(Done->Block->Kind)))
    return;
  memmove(&Self->Stack[1], &Self->Stack[0], (Depth - 1) * sizeof(*Self->Stack));
  Self->Stack[0].From = extract64(Done->From, 0, 63);
  Self->Stack[0].To = extract64(Done->To, 0, 61) | LBR_VALID;
}

static unsigned countEvents(uint64_t Control, const ZenRetired *Done) {
  switch (Control & 0xf000000ff) {
  case 0x76:
  case 0xc0:
    return Done->Block->InstructionCount;
  case 0xc1:
    return Done->Block->OpCount;
  case 0xc2:
    return Done->Block->Kind != ZenNoBranch;
  case 0xc4:
    return Done->IsTaken;
  }
  return 0;
}

static void overflow(Core *Self, unsigned Counter) {
  Self->GlobalStatus |= BIT(Counter);
  Self->StartsBrs |= Counter == 0;
  Self->Random = Self->Random * 1664525 + 1013904223;
  if (!Self->SkidLeft)
    Self->SkidLeft = 1 + (Self->Random >> 16) % (ZenSkid + 1);
}

static void endSkid(CPUX86State *Env, Core *Self) {
  if (Self->Config & LbrEnabled)
    Self->GlobalStatus |= LBR_FROZEN;
  Self->HoldsNmi |= Self->StartsBrs && Self->Config & BrsEnabled;
  Self->StartsBrs = false;
  if (!Self->HoldsNmi)
    zenRaiseNmi(Env);
}

void zenCount(CPUX86State *Env, const ZenRetired *Done) {
  Core *Self = coreOf(Env);
  if (Done->IsTaken && Self->HoldsNmi)
    addToBrs(Env, Self, Done);
  if (Done->IsTaken && Self->Config & LbrEnabled &&
      !(Self->GlobalStatus & LBR_FROZEN))
    addToLbr(Self, Done);

  for (unsigned Rest = Self->Active[Done->IsUser]; Rest; Rest &= Rest - 1) {
    typeof(*Self->Counter) *Each = &Self->Counter[ctz32(Rest)];
    Each->Count += countEvents(Each->Control, Done);
    if (Each->Count >= COUNTER_RANGE && Each->Control & Interrupts)
      overflow(Self, ctz32(Rest));
    Each->Count %= COUNTER_RANGE;
  }
  if (Self->SkidLeft && !--Self->SkidLeft)
    endSkid(Env, Self);
}
