// A model of the sampling hardware of AMD's Zen processors, for QEMU's TCG.
//
// It follows the registers as Linux's drivers use them, and is no evidence
// about real processors. These variables of QEMU's environment configure it:
//
//   ZEN_GENERATION  3 has BRS; 4 has LbrExtV2; 5 adds IBS's load-latency
//                   filter. All have IBS op sampling. 0 has no PMU.
//   ZEN_SKID        The most blocks that retire between an overflow and its
//                   effect.
//   ZEN_FUSION      If 1, a compare and the conditional jump after it are one
//                   op, which has the compare's address.

#ifndef ZEN_H
#define ZEN_H

/// Numbered as the bits of LbrExtV2's filter.
typedef enum {
  ZenNoBranch,
  ZenConditional = 2,
  ZenCall,
  ZenIndirectCall,
  ZenReturn,
  ZenIndirectJump,
  ZenJump,
  ZenFar,
} ZenBranchKind;

typedef struct {
  uint16_t Offset; ///< From the start of the block.
  uint16_t Instruction;
  bool IsLoad;
} ZenOp;

/// What the model knows of one of QEMU's translation blocks. Only its last
/// instruction can be a branch.
typedef struct ZenBlock {
  ZenOp *Ops;
  unsigned OpCount;
  unsigned InstructionCount;
  unsigned Size;
  ZenBranchKind Kind;
  bool EndsInCompare;
  bool IsFused;
  bool HasPendingLoad;
} ZenBlock;

/// A block that has run to its end.
typedef struct {
  const ZenBlock *Block;
  uint64_t Start;
  uint64_t From; ///< The last op.
  uint64_t To;
  bool IsTaken;
  bool IsUser;
} ZenRetired;

extern int ZenGeneration, ZenSkid, ZenFusion;
enum { ZenMaxCpus = 16 };

// QEMU's translator calls these.
ZenBlock *zenBeginBlock(void);
void zenNoteLoad(ZenBlock *Block);
void zenAddInstruction(ZenBlock *Block, CPUX86State *Env, uint64_t Address,
                       unsigned Size);

// QEMU calls these as the guest runs. Those for MSRs return whether the
// register is one of the model's.
void zenTakeInterrupt(CPUX86State *Env, uint64_t Interrupted, bool IsExternal);
void zenAbandonBlock(void);
void zenExtendCpuid(uint32_t Leaf, uint32_t *A, uint32_t *B, uint32_t *C);
bool zenReadMsr(CPUX86State *Env);
bool zenWriteMsr(CPUX86State *Env);

// The parts of the model call these. An MSR that is not there gives null.
void zenRaiseNmi(CPUX86State *Env);
void zenCount(CPUX86State *Env, const ZenRetired *Done);
uint64_t *zenFindCounterMsr(CPUX86State *Env, uint32_t Number);
void zenApplyCounterMsrs(CPUX86State *Env);
void zenSampleOps(CPUX86State *Env, const ZenRetired *Done);
uint64_t *zenFindIbsMsr(CPUX86State *Env, uint32_t Number);

#endif // ZEN_H
