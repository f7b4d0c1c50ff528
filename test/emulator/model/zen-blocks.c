// Turns the blocks that QEMU runs into retired instructions and branches.
//
// Each block calls the model as it starts. That shows where the block before
// it went, so no branch instruction needs a hook of its own.

#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/helper-proto.h"
#include "zen.h"

static struct QEMU_ALIGNED(64) {
  const ZenBlock *Block;
  uint64_t Start;
  bool IsUser;
} Running[ZenMaxCpus];

ZenBlock *zenBeginBlock(void) { return g_new0(ZenBlock, 1); }

void zenNoteLoad(ZenBlock *Block) { Block->HasPendingLoad = true; }

static bool isPrefix(uint8_t Byte) {
  return (Byte & 0xf0) == 0x40 ||
         memchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", Byte, 11);
}

static unsigned opcodeExtension(const uint8_t *Opcode) {
  return Opcode[1] >> 3 & 7;
}

static ZenBranchKind classifyBranch(const uint8_t *Opcode) {
  switch (Opcode[0]) {
  case 0x70 ... 0x7f:
  case 0xe0 ... 0xe3:
    return ZenConditional;
  case 0x0f:
    if ((Opcode[1] & 0xf0) == 0x80)
      return ZenConditional;
    return Opcode[1] == 0x05 || Opcode[1] == 0x07 ? ZenFar : ZenNoBranch;
  case 0xc2 ... 0xc3:
    return ZenReturn;
  case 0xcf:
    return ZenFar;
  case 0xe8:
    return ZenCall;
  case 0xe9:
  case 0xeb:
    return ZenJump;
  case 0xff:
    if (opcodeExtension(Opcode) == 2)
      return ZenIndirectCall;
    return opcodeExtension(Opcode) == 4 ? ZenIndirectJump : ZenNoBranch;
  }
  return ZenNoBranch;
}

static bool isCompare(const uint8_t *Opcode) {
  switch (Opcode[0]) {
  case 0x38 ... 0x3d:
  case 0x84 ... 0x85:
  case 0xa8 ... 0xa9:
    return true;
  case 0x80 ... 0x83:
    return opcodeExtension(Opcode) == 7;
  case 0xf6 ... 0xf7:
    return opcodeExtension(Opcode) == 0;
  }
  return false;
}

void zenAddInstruction(ZenBlock *Block, CPUX86State *Env, uint64_t Address,
                       unsigned Size) {
  uint8_t Bytes[32] = {0};
  for (unsigned I = 0; I < Size && I < 15; ++I)
    Bytes[I] = cpu_ldub_code(Env, Address + I);
  const uint8_t *Opcode = Bytes;
  while (isPrefix(*Opcode))
    ++Opcode;

  Block->Kind = classifyBranch(Opcode);
  Block->IsFused =
      ZenFusion && Block->EndsInCompare && Block->Kind == ZenConditional;
  Block->EndsInCompare = isCompare(Opcode);
  if (!Block->IsFused) {
    Block->Ops = g_renew(ZenOp, Block->Ops, Block->OpCount + 1);
    Block->Ops[Block->OpCount++] =
        (ZenOp){Block->Size, Block->InstructionCount, Block->HasPendingLoad};
  }
  Block->HasPendingLoad = false;
  ++Block->InstructionCount;
  Block->Size += Size;
}

static void retire(CPUX86State *Env, uint64_t To) {
  typeof(*Running) *Last = &Running[env_cpu(Env)->cpu_index];
  const ZenBlock *Block = Last->Block;
  if (!Block || !Block->OpCount)
    return;
  ZenRetired Done = {
      .Block = Block,
      .Start = Last->Start,
      .From = Last->Start + Block->Ops[Block->OpCount - 1].Offset,
      .To = To,
      .IsTaken = Block->Kind == ZenConditional ? To != Last->Start + Block->Size
                                               : Block->Kind != ZenNoBranch,
      .IsUser = Last->IsUser};
  zenCount(Env, &Done);
  zenSampleOps(Env, &Done);
}

static void begin(CPUX86State *Env, const ZenBlock *Block, uint64_t Start) {
  Running[env_cpu(Env)->cpu_index] =
      (typeof(*Running)){Block, Start, (Env->hflags & HF_CPL_MASK) != 0};
}

void helper_zen_enter_block(CPUX86State *Env, void *Block, target_ulong Start) {
  retire(Env, Start);
  begin(Env, Block, Start);
}

/// QEMU leaves a block early to run the rest of it again, as for an access to
/// a device or to code that has been translated.
void zenAbandonBlock(void) {
  if (current_cpu)
    Running[current_cpu->cpu_index].Block = NULL;
}

void zenTakeInterrupt(CPUX86State *Env, uint64_t Interrupted, bool IsExternal) {
  static ZenOp Nothing;
  static const ZenBlock Entry = {&Nothing, 1, 0, 0, ZenFar};
  typeof(*Running) *Last = &Running[env_cpu(Env)->cpu_index];
  // An external interrupt comes between blocks. A fault inside a block ends it
  // before its branch, and the instructions before the fault go uncounted.
  if (Last->Block &&
      (IsExternal || Interrupted - Last->Start >= Last->Block->Size))
    retire(Env, Interrupted);
  begin(Env, &Entry, Interrupted);
}
