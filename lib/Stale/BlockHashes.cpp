//===- BlockHashes.cpp - What lets fdata outlive its build ----------------===//

#include "zbrs/Stale/BlockHashes.h"

#include "zbrs/Formats/Bolt/Conversion.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

namespace zbrs {

constexpr StringRef Tag = "[zbrs:blocks]";

FdataProfile toFdataWithHashes(const FlowProfile &Flow) {
  constexpr size_t BlocksInLine = 1000;
  // Leave out returns from other files: readBlockHashes() needs no hash for a
  // block that only such a return reaches.
  FlowProfile Entered{Flow.Graphs, Flow.Branches, Flow.FallThroughs};
  std::erase_if(Entered.Branches, std::mem_fn(&EdgeCount::isReturnFromOutside));
  FdataProfile Plain = toFdata(Flow);
  FdataRecords Parts = Plain.records();
  for (const YamlFunction &Each : toYaml(Entered).Functions) {
    if (!std::ranges::binary_search(Plain.names(), Each.Name))
      continue;
    llvm::ArrayRef<YamlBlock> Blocks = Each.Blocks;
    do {
      std::string Text = formatv("{0}{1:x-}", Tag, Each.BlockCount);
      for (const YamlBlock &Block : Blocks.take_front(BlocksInLine))
        Text += formatv(",{0:x-}.{1:x-}.{2:x-}", Block.Index, Block.Offset,
                        Block.Hash >> 16);
      Parts.BarePlaces.push_back(
          {(Twine(Text) + ":" + Each.Name).str(), Each.Hash});
      Parts.Branches.push_back({{.Offset = uint32_t(Parts.BarePlaces.size())}});
      Blocks = Blocks.drop_front(std::min(Blocks.size(), BlocksInLine));
    } while (!Blocks.empty());
  }
  return FdataProfile(std::move(Parts));
}

using BlocksByOffset = std::vector<std::map<uint32_t, YamlBlock>>;

/// Returns false unless \p Place holds usable hashes for one of \p Names.
static bool addHashes(const BarePlace &Place,
                      std::span<const std::string> Names, YamlProfile &Result,
                      BlocksByOffset &Blocks) {
  auto [Text, Name] = StringRef(Place.Name).substr(Tag.size()).split(':');
  auto Found = std::ranges::lower_bound(Names, Name.str());
  uint32_t Count;
  if (!Place.Name.starts_with(Tag) || Found == Names.end() || *Found != Name ||
      Text.consumeInteger(16, Count))
    return false;
  size_t Owner = Found - Names.begin();
  YamlFunction &Counts = Result.Functions[Owner];
  // A merge of several builds' profiles has several hashes; keep the first.
  if (Counts.Hash && Counts.Hash != Place.Address)
    return false;
  Counts.Hash = Place.Address;
  Counts.BlockCount = Count;
  uint32_t Index, Offset;
  for (uint64_t Hash;
       Text.consume_front(",") && !Text.consumeInteger(16, Index) &&
       Text.consume_front(".") && !Text.consumeInteger(16, Offset) &&
       Text.consume_front(".") && !Text.consumeInteger(16, Hash);)
    Blocks[Owner][Offset] = {.Index = Index,
                             .Hash = Hash << 16 | uint16_t(Offset)};
  return true;
}

static void addBranch(const BranchRecord &Record, YamlProfile &Result,
                      BlocksByOffset &Blocks) {
  auto [From, To, Count, Mispredicted] = Record;
  if (To.isKnown() && !To.Offset)
    Result.Functions[To.Name].Executions += Count;
  if (!From.isKnown())
    return;
  std::map<uint32_t, YamlBlock> &Own = Blocks[From.Name];
  auto After = Own.upper_bound(From.Offset);
  if (After == Own.begin())
    return;
  auto &[Start, Block] = *std::prev(After);
  if (From.Name != To.Name || !To.Offset)
    Block.Calls.push_back({From.Offset - Start, To.isKnown() ? To.Name + 1 : 0,
                           0, Count, Mispredicted});
  else if (auto Target = Own.find(To.Offset); Target != Own.end())
    Block.Successors.push_back({Target->second.Index, Count, Mispredicted});
}

std::optional<YamlProfile> readBlockHashes(const FdataProfile &Source) {
  YamlProfile Result;
  for (auto [Index, Name] : llvm::enumerate(Source.names()))
    Result.Functions.push_back({Name, uint32_t(Index + 1)});
  BlocksByOffset Blocks(Result.Functions.size());
  bool HasHashes = false;
  for (const BarePlace &Place : Source.barePlaces())
    HasHashes |= addHashes(Place, Source.names(), Result, Blocks);
  if (!HasHashes)
    return std::nullopt;
  for (const BranchRecord &Record : Source.branches())
    addBranch(Record, Result, Blocks);
  for (auto [Counts, Own] : llvm::zip(Result.Functions, Blocks)) {
    for (YamlBlock &Block : llvm::make_second_range(Own))
      Counts.Blocks.push_back(std::move(Block));
    std::ranges::sort(Counts.Blocks, {}, &YamlBlock::Index);
  }
  return Result;
}

} // namespace zbrs
