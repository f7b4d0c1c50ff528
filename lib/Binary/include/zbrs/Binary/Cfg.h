//===- Cfg.h - The control-flow graph that BOLT builds --------------------===//
//
// llvm-bolt throws a function's profile away if one record is no edge of its
// own graph. So blocks and edges here follow its rules, as they stand before
// any clean-up: padding and unreachable code form blocks, calls end none, and a
// conditional jump shares its block with a jump that directly follows it
// (BinaryFunction::disassemble and buildCFG).
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_BINARY_CFG_H
#define ZBRS_BINARY_CFG_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Binary/OffsetIndex.h"
#include "zbrs/Disasm/Decoder.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"

namespace zbrs {

struct BasicBlock {
  uint32_t Offset;
  uint32_t LastInstruction; ///< Its offset in the function.
  bool IsEntry : 1;
  bool IsLandingPad : 1;
  bool EndsInCall : 1;   ///< Perhaps a conditional tail call.
  bool FallsThrough : 1; ///< Can reach the next block with no branch taken.
  bool Continues : 1;    ///< The same, but not by a jump of no distance.
  uint32_t Instructions;
  /// The first block from which control can fall through as far as this one.
  uint32_t FallsFrom;

  /// The indices of the blocks that its branches go to, in order of creation.
  /// More than two come from a jump table, and are then sorted.
  llvm::SmallVector<uint32_t, 2> Targets;

  /// Returns the position in Targets of the block \p Index.
  std::optional<size_t> findTarget(uint32_t Index) const;
};

/// An instruction whose flow is not TransferKind::Next.
struct Transfer {
  LinkAddress Target; ///< Only of a direct branch.
  uint32_t Offset;
  TransferKind Kind;
  bool IsTailCall; ///< A jump that BOLT takes to leave the function.
};

struct Cfg {
  /// In address order; empty if the function has no graph.
  std::vector<BasicBlock> Blocks;
  std::vector<Transfer> Transfers;
  llvm::BitVector InstructionStarts;
  /// These only speed up searches, and may be left empty.
  OffsetIndex BlockIndex;
  OffsetIndex TransferIndex;
  /// The addresses of those that it or its fragments use, sorted.
  std::vector<LinkAddress> JumpTables;
  /// BOLT builds this graph only if it decodes these functions too. Otherwise
  /// it reads on from a jump table into theirs, and finds more blocks.
  std::vector<FunctionId> TableNeighbours;

  bool empty() const { return Blocks.empty(); }
  bool startsInstruction(uint32_t Offset) const {
    return Offset < InstructionStarts.size() && InstructionStarts[Offset];
  }
  /// Returns the index of the block that holds \p Offset.
  uint32_t blockAt(uint32_t Offset) const;
  /// Whether BOLT gives a block an edge to the next, after those to Targets.
  bool hasEdgeToNext(uint32_t Index) const {
    return Blocks[Index].Continues && Index + 1 < Blocks.size();
  }
  /// Returns the indices of a block's successors, in BOLT's order. One is there
  /// twice if a conditional jump leads to the next block.
  llvm::SmallVector<uint32_t, 2> successorsOf(uint32_t Index) const {
    llvm::SmallVector<uint32_t, 2> Successors = Blocks[Index].Targets;
    if (hasEdgeToNext(Index))
      Successors.push_back(Index + 1);
    return Successors;
  }

  /// Returns the offset at which a block ends.
  uint32_t endOf(size_t Index) const {
    return Index + 1 < Blocks.size() ? Blocks[Index + 1].Offset
                                     : InstructionStarts.size();
  }

  std::span<const Transfer> transfersOf(uint32_t Index) const {
    return transfersIn(Blocks[Index].Offset, Blocks[Index].LastInstruction + 1);
  }

  /// Returns the transfer at \p Offset, or null if that instruction is none.
  const Transfer *transferAt(uint32_t Offset) const {
    std::span<const Transfer> Found = transfersIn(Offset, Offset + 1);
    return Found.empty() ? nullptr : Found.data();
  }

  /// Returns the transfers at offsets from \p Begin up to, not at, \p End.
  std::span<const Transfer> transfersIn(uint32_t Begin, uint32_t End) const;
};

class OutsideReferences;

/// Returns a graph for each of \p Fragments. They are built together because
/// they jump into the middle of one another. Users call GraphSet::build().
std::vector<Cfg> buildCfgs(const Binary &Program, const Decoder &Decode,
                           std::span<const FunctionId> Fragments,
                           const OutsideReferences *Outside);

} // namespace zbrs

#endif // ZBRS_BINARY_CFG_H
