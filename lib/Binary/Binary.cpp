//===- Binary.cpp - The functions that BOLT sees in a file ----------------===//

#include "zbrs/Binary/Binary.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace zbrs {

std::string Function::name() const {
  if (Source == Origin::Frame)
    return "__BOLT_FDE_FUNCat" +
           llvm::utohexstr(raw(Address), /*LowerCase=*/true);
  if (Source == Origin::PltHeader)
    return ("__BOLT_PSEUDO_" + Stem).str();
  std::string Name = Stem.str();
  if (Ordinal)
    Name += "/" + llvm::utostr(Ordinal);
  if (Source == Origin::PltSlot)
    Name += "@PLT";
  return Name;
}

CodeLocation Binary::place(LinkAddress Address) const {
  if (Starts.empty() || Address < Starts.front())
    return {};
  size_t Slice =
      (std::min(Address, Starts.back()) - Starts.front()) >> SliceBits;
  auto After =
      std::upper_bound(Starts.begin() + StartsBeforeSlice[Slice],
                       Starts.begin() + StartsBeforeSlice[Slice + 1], Address);
  FunctionId Id = After - Starts.begin() - 1;
  if (Address - Starts[Id] >= Functions[Id].PaddedSize)
    return {};
  return {Id, uint32_t(Address - Starts[Id])};
}

CodeLocation Binary::place(FileOffset Offset) const {
  auto Address = File.codeAddress(Offset);
  return Address ? place(*Address) : CodeLocation();
}

std::vector<FunctionId> Binary::fragmentsOf(FunctionId Member) const {
  std::vector<FunctionId> Fragments{Member};
  while (Functions[Fragments.back()].NextFragment != Member)
    Fragments.push_back(Functions[Fragments.back()].NextFragment);
  std::ranges::sort(Fragments);
  return Fragments;
}

bool Binary::isEmptyFragment(StringRef Name, LinkAddress Address) const {
  std::optional<FunctionId> Owner =
      namesFragment(Name) ? functionAt(Address) : std::nullopt;
  return Owner && Functions[*Owner].Stem != Name;
}

Bytes Binary::codeOf(const Function &Owner) const {
  Bytes Code = File.bytesFrom(Owner.Address);
  return Code.first(std::min<size_t>(Code.size(), Owner.Size));
}

template <typename T>
static std::span<const T> findWithin(const std::vector<T> &Sorted,
                                     const Function &Owner) {
  auto From = [&](LinkAddress Address) {
    return std::ranges::lower_bound(Sorted, Address, {}, &T::Address);
  };
  return {From(Owner.Address), From(Owner.Address + Owner.Size)};
}

std::span<const InnerLabel> Binary::labelsIn(const Function &Owner) const {
  return findWithin(Labels, Owner);
}

std::span<const StaticBranch>
Binary::staticBranchesIn(const Function &Owner) const {
  return findWithin(StaticBranches, Owner);
}

std::span<const ConstantIsland> Binary::islandsIn(const Function &Owner) const {
  auto First = std::ranges::upper_bound(Islands, Owner.Address, {},
                                        &ConstantIsland::End);
  return {First, std::ranges::lower_bound(First, Islands.end(),
                                          Owner.Address + Owner.Size, {},
                                          &ConstantIsland::Start)};
}

bool Binary::mayHoldTableEntry(LinkAddress Place) const {
  return !KeepsRelocations || std::ranges::binary_search(RelocatedData, Place);
}

} // namespace zbrs
