//===- Hasher.cpp - BOLT's hashes of functions and blocks -----------------===//

#include "Hasher.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

#include <bit>

namespace zbrs {

/// Spells a function out, a block at a time.
class Hasher::FunctionText {
public:
  FunctionText(const Hasher &Shared, Listing &Code, const Decoder &Decode,
               const Cfg &Graph)
      : Shared(Shared), Code(Code), Tables(Graph.JumpTables), Decode(Decode),
        Transfers(Graph.Transfers),
        Absolute(std::ranges::lower_bound(Shared.Absolute, Code.Owner.Address,
                                          {}, &Reference::Place),
                 Shared.Absolute.end()) {}

  struct BlockHashes {
    uint64_t Loose;
    uint64_t Strict;
  };

  /// Takes the next \p Count instructions.
  BlockHashes addBlock(uint32_t Count);
  uint64_t functionHash() const { return llvm::xxh3_64bits(Opcodes); }

private:
  JumpRole takeRole(const Instruction &Inst);
  bool reachRelocation(const Instruction &Inst);
  bool isAbsoluteAddress(const Instruction &Inst, uint64_t Value);
  void addInstruction(const Instruction &Inst, llvm::MCInst &Full);
  void addNumber(uint64_t Value);
  void addAddress(LinkAddress Address);
  void addPartOfAddress(unsigned Specifier, LinkAddress Address);

  const Hasher &Shared;
  Listing &Code;
  std::span<const LinkAddress> Tables;
  const Decoder &Decode;
  size_t Next = 0;
  /// These two hold what has not been passed yet.
  std::span<const Transfer> Transfers;
  std::span<const Reference> Absolute;

  llvm::SmallString<4096> Opcodes;
  llvm::SmallString<1024> BlockText;
  llvm::SmallVector<StringRef, 32> Mnemonics;
};

JumpRole Hasher::FunctionText::takeRole(const Instruction &Inst) {
  if (Inst.Kind == TransferKind::Next)
    return JumpRole::Plain;
  if (Transfers.empty() ||
      Transfers.front().Offset != Inst.Address - raw(Code.Owner.Address))
    return JumpRole::Nop;
  bool IsTailCall = Transfers.front().IsTailCall;
  Transfers = Transfers.subspan(1);
  return IsTailCall ? JumpRole::TailCall : JumpRole::Plain;
}

/// Passes those before \p Inst, and tells whether the next one is within it.
bool Hasher::FunctionText::reachRelocation(const Instruction &Inst) {
  while (!Absolute.empty() && raw(Absolute.front().Place) < Inst.Address)
    Absolute = Absolute.subspan(1);
  return !Absolute.empty() &&
         raw(Absolute.front().Place) < Inst.Address + Inst.Length;
}

bool Hasher::FunctionText::isAbsoluteAddress(const Instruction &Inst,
                                             uint64_t Value) {
  if (!reachRelocation(Inst))
    return false;
  for (const Reference &Field : Absolute) {
    if (raw(Field.Place) >= Inst.Address + Inst.Length)
      break;
    if (raw(Field.Target) == Value)
      return true;
  }
  return false;
}

void Hasher::FunctionText::addNumber(uint64_t Value) {
  // Stores all eight bytes and keeps those up to the last that is not zero.
  size_t Size = BlockText.size();
  BlockText.resize_for_overwrite(Size + sizeof(Value));
  llvm::support::endian::write64le(&BlockText[Size], Value);
  BlockText.truncate(Size + (std::bit_width(Value | 1) + 7) / 8);
}

/// BOLT sees a symbol and an offset. Code and jump tables count for nothing
/// (hashInstOperand in HashUtilities.cpp).
void Hasher::FunctionText::addAddress(LinkAddress Address) {
  if (std::ranges::binary_search(Tables, Address) ||
      Shared.Program.functionAt(Address))
    return;
  auto After =
      std::ranges::upper_bound(Shared.Data, Address, {}, &DataRange::Address);
  LinkAddress Symbol = Address;
  if (After != Shared.Data.begin() &&
      Address - After[-1].Address < After[-1].Size)
    Symbol = After[-1].Address;
  addNumber(raw(Symbol));
  if (Symbol != Address) {
    addNumber(0); // Stands for the addition.
    addNumber(Address - Symbol);
  }
}

void Hasher::FunctionText::addPartOfAddress(unsigned Specifier,
                                            LinkAddress Address) {
  if (Specifier)
    addNumber(Specifier);
  addAddress(Address);
}

void Hasher::FunctionText::addInstruction(const Instruction &Inst,
                                          llvm::MCInst &Full) {
  Spelling Spelt = Decode.spell(Full, Inst, takeRole(Inst));
  // Most repeats share their text, and are cheaper to drop than to sort.
  auto IsSame = [&](StringRef Seen) {
    return Seen.data() == Spelt.Mnemonic.data();
  };
  if (!Spelt.Mnemonic.empty() && llvm::none_of(Mnemonics, IsSame))
    Mnemonics.push_back(Spelt.Mnemonic);
  if (Spelt.Opcode.empty())
    return;
  Opcodes += Spelt.Opcode;
  BlockText += Spelt.Opcode;
  for (unsigned Index = 0; Index < Full.getNumOperands(); ++Index) {
    const llvm::MCOperand &Operand = Full.getOperand(Index);
    if (Index == Spelt.AddressOperand) {
      // A branch to an undefined weak symbol goes to zero, which is no code.
      if (!isDirect(Inst.Kind) || !Inst.Operand)
        addPartOfAddress(Spelt.Specifier, LinkAddress(Inst.Operand));
    } else if (Index == Spelt.RelocatableOperand && reachRelocation(Inst)) {
      addPartOfAddress(Spelt.Specifier, Absolute.front().Target);
    } else if (Operand.isReg()) {
      addNumber(Operand.getReg());
    } else if (Operand.isImm()) {
      if (uint64_t Value = Operand.getImm(); isAbsoluteAddress(Inst, Value))
        addAddress(LinkAddress(Value));
      else
        addNumber(Value);
    }
  }
}

Hasher::FunctionText::BlockHashes
Hasher::FunctionText::addBlock(uint32_t Count) {
  BlockText.clear();
  Mnemonics.clear();
  for (size_t End = Next + Count; Next < End; ++Next)
    addInstruction(Code.Instructions[Next], Code.FullForms[Next]);
  uint64_t Strict = llvm::xxh3_64bits(BlockText);

  BlockText.clear();
  std::ranges::sort(Mnemonics, [](StringRef Left, StringRef Right) {
    return Left[0] != Right[0] ? Left[0] < Right[0] : Left < Right;
  });
  Mnemonics.erase(std::ranges::unique(Mnemonics).begin(), Mnemonics.end());
  for (StringRef Mnemonic : Mnemonics)
    BlockText += Mnemonic;
  return {llvm::xxh3_64bits(BlockText), Strict};
}

Hasher::Hasher(GraphSet &Graphs)
    : Graphs(Graphs), Program(Graphs.program()),
      Decoders(Program.file().architecture()),
      Absolute(Graphs.absoluteOperands()) {
  llvm::cantFail(Program.file().forEachSymbol([&](const Symbol &Sym) {
    if (Sym.Home && !Sym.Home->IsCode)
      Data.push_back({Sym.Address, Sym.Size});
  }),
                 "loading has read the same symbols");
  std::ranges::sort(Data, {}, [](const DataRange &Range) {
    return std::pair(Range.Address, Range.Size);
  });
}

void Hasher::hash(FunctionId Id, YamlFunction &Counts) {
  const Cfg &Graph = Graphs[Id];
  const Decoder &Decode = Decoders.local();
  if (Graph.empty())
    return;
  Listing Code(Program, Id, Decode, /*InFull=*/true);
  if (Code.Instructions.size() != Graph.InstructionStarts.count())
    return;
  struct Parts {
    FunctionText::BlockHashes Own;
    uint64_t Predecessors = 0;
    uint64_t Successors = 0;
  };
  FunctionText Text(*this, Code, Decode, Graph);
  std::vector<Parts> Blocks;
  Blocks.reserve(Graph.Blocks.size());
  for (const BasicBlock &Next : Graph.Blocks)
    Blocks.push_back({Text.addBlock(Next.Instructions)});
  Counts.Hash = Text.functionHash();

  // The order matters: BOLT makes all taken edges before any fall-through.
  auto AddEdge = [](Parts &From, Parts &To) {
    using llvm::hashing::detail::hash_16_bytes;
    From.Successors = hash_16_bytes(From.Successors, To.Own.Loose);
    To.Predecessors = hash_16_bytes(To.Predecessors, From.Own.Loose);
  };
  for (uint32_t Index = 0; Index < Blocks.size(); ++Index)
    for (uint32_t Target : Graph.Blocks[Index].Targets)
      AddEdge(Blocks[Index], Blocks[Target]);
  for (uint32_t Index = 0; Index < Blocks.size(); ++Index)
    if (Graph.hasEdgeToNext(Index))
      AddEdge(Blocks[Index], Blocks[Index + 1]);

  for (YamlBlock &Listed : Counts.Blocks) {
    const auto &[Own, Predecessors, Successors] = Blocks[Listed.Index];
    Listed.Hash = (Graph.Blocks[Listed.Index].Offset & 0xffff) |
                  (Own.Loose & 0xffff) << 16 | (Own.Strict & 0xffff) << 32 |
                  (Predecessors & 0xff) << 48 | Successors << 56;
  }
}

} // namespace zbrs
