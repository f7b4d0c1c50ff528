//===- Block.h - Straight-line code, decoded ------------------------------===//
//
// A block holds no absolute address, so it serves wherever its file is mapped.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_INTERPRET_BLOCK_H
#define ZBRS_LIB_INTERPRET_BLOCK_H

#include "Engine/BlockCache.h"
#include "Operation.h"

#include "zbrs/Interpret/Interpreter.h"

namespace zbrs::x86 {

struct BlockExit {
  enum Kind : uint8_t {
    FallThrough,
    Jump,
    ConditionalJump,
    IndirectJump, ///< To the address in the temporary.
    Stop,
  };

  Kind Type = FallThrough;
  uint8_t Condition = 0;
  uint16_t Mnemonic = 0;
  /// What a branch depends on.
  uint16_t Reads = 0;
  /// Of the last instruction and of its target, from the start of the block.
  uint16_t Offset = 0;
  int64_t Target = 0;
  EndCause Cause = EndCause::Unsupported;
};

struct Block {
  /// Its name in the cache, or 0 once it has been found stale.
  uint64_t Key = 0;
  std::span<const Operation> Operations;
  std::span<const uint8_t> Code;
  BlockExit Exit;
  uint32_t NumInstructions = 0;
  /// Where it was last entered, and in which run.
  uint64_t LastAddress = 0;
  uint64_t LastRun = 0;
  /// The last blocks to follow it: next in address, and by branching.
  std::array<Block *, 2> Successors{};
};

/// The most code that one block can hold.
constexpr size_t MaxBlockSize = 256;

/// Decodes the block that \p Code begins with, or only its first instruction.
Block *decodeBlock(std::span<const uint8_t> Code, bool OneInstruction,
                   CodeArena &Arena);

} // namespace zbrs::x86

#endif // ZBRS_LIB_INTERPRET_BLOCK_H
