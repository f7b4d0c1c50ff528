//===- AddressMap.cpp - Where the compiler's basic blocks lie -------------===//

#include "AddressMap.h"

#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Config/llvm-config.h"

namespace zbrs::propeller {

static void addBlocks(const llvm::object::BBAddrMap &Decoded, uint32_t Function,
                      std::vector<MappedBlock> &Blocks) {
  for (const auto &Range : Decoded.getBBRanges()) {
    llvm::SmallVector<uint32_t, 1> Ids;
    for (const auto &Entry : Range.BBEntries) {
      Ids.push_back(Entry.ID);
      if (Entry.Size)
        Blocks.push_back({LinkAddress(Range.BaseAddress + Entry.Offset),
                          Entry.Size, Function, std::exchange(Ids, {}),
                          Entry.canFallThrough(), Entry.isEHPad()});
    }
  }
}

Expected<AddressMap> AddressMap::read(const ElfFile &File) {
  AddressMap Map;
  // Where the linker has folded functions, the first stands for them all.
  llvm::DenseSet<uint64_t> Entries;
  for (const Elf64::Shdr &Header : File.tables().Headers) {
    if (Header.sh_type != llvm::ELF::SHT_LLVM_BB_ADDR_MAP)
      continue;
    auto Decoded = File.tables().Elf.decodeBBAddrMap(Header);
    if (!Decoded)
      return fail(
          formatv("cannot read the address map of '{0}': {1}", File.path(),
                  toString(Decoded.takeError())),
          formatv("link it again; this zbrs reads those of Clang up to {0}",
                  LLVM_VERSION_MAJOR));
    for (const llvm::object::BBAddrMap &Each : *Decoded)
      if (!Each.getBBRanges().empty() &&
          File.codeOffset(LinkAddress(Each.getFunctionAddress())) &&
          Entries.insert(Each.getFunctionAddress()).second) {
        addBlocks(Each, Map.Functions.size(), Map.Blocks);
        Map.Functions.push_back({LinkAddress(Each.getFunctionAddress()), {}});
      }
  }
  std::ranges::stable_sort(Map.Blocks, {}, &MappedBlock::Address);
  for (auto [Index, Block] : llvm::enumerate(Map.Blocks))
    Map.Functions[Block.Function].Blocks.push_back(Index);
  // A cold part may lie before its function.
  for (MappedFunction &Each : Map.Functions)
    std::ranges::stable_partition(Each.Blocks, [&](uint32_t Index) {
      return Map.Blocks[Index].Address >= Each.Entry;
    });
  return Map;
}

std::optional<uint32_t> AddressMap::blockAt(LinkAddress Address) const {
  auto Next =
      std::ranges::upper_bound(Blocks, Address, {}, &MappedBlock::Address);
  if (Next == Blocks.begin())
    return std::nullopt;
  const MappedBlock &Block = Next[-1];
  constexpr uint32_t MaxPadding = 64;
  bool IsPadded = Next != Blocks.end() && Next->Function == Block.Function;
  if (Address - Block.Address >=
      uint64_t(Block.Size) + (IsPadded ? MaxPadding : 0))
    return std::nullopt;
  return Next - Blocks.begin() - 1;
}

} // namespace zbrs::propeller
