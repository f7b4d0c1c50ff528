//===- JumpTables.cpp - The jump tables of a function ---------------------===//

#include "JumpTables.h"

namespace zbrs {
namespace {

class TableReader {
public:
  TableReader(const Binary &Program, const Decoder &Decode,
              std::span<const Listing> Fragments)
      : Program(Program), Decode(Decode), Fragments(Fragments) {}

  /// Returns the targets of the table, or none if \p Table is no table.
  std::vector<LinkAddress> read(LinkAddress Table, bool HoldsDistances,
                                LinkAddress Limit) {
    std::vector<LinkAddress> Targets;
    if (!Program.mayHoldTableEntry(Table))
      return Targets;
    Bytes Data = Program.file().bytesFrom(Table);
    ByteCursor Entries(Data.first(std::min(Data.size(), Limit - Table)));
    for (;;) {
      LinkAddress Place = Table + (Entries.rest().data() - Data.data());
      uint64_t Entry =
          HoldsDistances ? Entries.read<int32_t>() : Entries.read<uint64_t>();
      LinkAddress Target = HoldsDistances ? Table + Entry : LinkAddress(Entry);
      if (Entries.failed() || !isTarget(Target) ||
          !Program.mayHoldTableEntry(Place) ||
          (HoldsDistances && startsForeignTable(Place, Place + Entry)))
        break;
      Targets.push_back(Target);
    }
    auto IsInner = [&](LinkAddress Target) {
      return std::ranges::any_of(Fragments, [&](const Listing &Member) {
        return Member.Owner.contains(Target) && Target != Member.Owner.Address;
      });
    };
    if (Targets.size() < 2 || std::ranges::none_of(Targets, IsInner))
      Targets.clear();
    return Targets;
  }

  /// Other functions that use a table at which one of ours was found to end.
  std::vector<FunctionId> Neighbours;

private:
  /// A case that cannot happen may point just past the function.
  bool isTarget(LinkAddress Target) const {
    return std::ranges::any_of(Fragments, [&](const Listing &Member) {
      return Member.indexAt(Target) ||
             Target == Member.Owner.Address + Member.Owner.Size;
    });
  }

  /// The next function's table, read as more of this one, can point into this
  /// function by chance. BOLT has decoded everything and knows where it starts;
  /// here only the function that would own it, by \p FirstTarget, is decoded.
  bool startsForeignTable(LinkAddress Place, LinkAddress FirstTarget) {
    auto Id = Program.functionAt(FirstTarget);
    if (!Id || std::ranges::any_of(Fragments, [&](const Listing &Member) {
          return &Member.Owner == &Program.function(*Id);
        }))
      return false;
    auto [Known, IsNew] = ForeignOperands.try_emplace(*Id);
    if (IsNew) {
      for (FunctionId Member : Program.fragmentsOf(*Id))
        for (Listing Other(Program, Member, Decode);
             const Instruction &Inst : Other.Instructions)
          Known->second.push_back(Inst.Operand);
      std::ranges::sort(Known->second);
    }
    if (!std::ranges::binary_search(Known->second, raw(Place)))
      return false;
    llvm::append_range(Neighbours, Program.fragmentsOf(*Id));
    return true;
  }

  const Binary &Program;
  const Decoder &Decode;
  std::span<const Listing> Fragments;
  std::map<FunctionId, std::vector<uint64_t>> ForeignOperands;
};

} // namespace

JumpTables findJumpTables(const Binary &Program, const Decoder &Decode,
                          std::span<const Listing> Fragments) {
  JumpTables Result;
  if (Program.file().architecture() != Architecture::X86)
    return Result;
  std::map<LinkAddress, bool> HoldsDistances;
  bool KeepsRelocations = Program.keepsRelocations();
  for (const Listing &Member : Fragments)
    for (const Instruction &Inst : Member.Instructions) {
      // With relocations, a mere reference makes BOLT look for a table.
      if (KeepsRelocations && Inst.Kind == TransferKind::Next && Inst.Operand &&
          Program.mayHoldTableEntry(LinkAddress(Inst.Operand)))
        HoldsDistances.emplace(LinkAddress(Inst.Operand), true);
      if (Inst.Kind != TransferKind::IndirectJump)
        continue;
      auto [Shape, Table] = Decode.traceJump(
          Member.Code, {Member.Instructions.data(), &Inst + 1});
      if (Shape == JumpSource::Kind::Unknown || Shape == JumpSource::Kind::Slot)
        continue;
      HoldsDistances[LinkAddress(Table)] =
          Shape == JumpSource::Kind::DistanceTable;
      Result.TableOfJump[LinkAddress(Inst.Address)] = LinkAddress(Table);
    }

  // From the last to the first, since a table ends where the next begins.
  TableReader Reader(Program, Decode, Fragments);
  auto Limit = LinkAddress(UINT64_MAX);
  for (auto [Table, IsRelative] : llvm::reverse(HoldsDistances))
    if (auto Targets = Reader.read(Table, IsRelative, Limit);
        !Targets.empty()) {
      Result.Targets[Table] = std::move(Targets);
      Limit = Table;
    }
  Result.Neighbours = std::move(Reader.Neighbours);
  std::erase_if(Result.TableOfJump, [&](const auto &Use) {
    return !Result.Targets.contains(Use.second);
  });
  return Result;
}

} // namespace zbrs
