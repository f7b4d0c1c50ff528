//===- Listing.h - The decoded instructions of a function -----------------===//

#ifndef ZBRS_BINARY_LISTING_H
#define ZBRS_BINARY_LISTING_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Disasm/Decoder.h"

#include <algorithm>

namespace zbrs {

/// The result of decoding straight through a function, padding and all.
struct Listing {
  Listing(const Binary &Program, FunctionId Id, const Decoder &Decode,
          bool InFull = false)
      : Owner(Program.function(Id)), Code(Program.codeOf(Owner)) {
    Instructions.reserve(Code.size() / 3);
    if (InFull)
      FullForms.reserve(Instructions.capacity());
    auto Islands = Program.islandsIn(Owner);
    for (size_t Offset = 0; Offset < Code.size();) {
      if (!Islands.empty() && Owner.Address + Offset >= Islands.front().Start) {
        // What starts with data is a table that has a function's symbol.
        Offset = Offset ? Islands.front().End - Owner.Address : Code.size();
        Islands = Islands.subspan(1);
        continue;
      }
      size_t End = Islands.empty()
                       ? Code.size()
                       : std::min<size_t>(Code.size(), Islands.front().Start -
                                                           Owner.Address);
      if (!Decode.decodeRun(Code.subspan(Offset), raw(Owner.Address) + Offset,
                            End - Offset, Instructions,
                            InFull ? &FullForms : nullptr)) {
        BeforeFault.swap(Instructions);
        return;
      }
      Offset = offsetOf(Instructions.size() - 1) + Instructions.back().Length;
    }
    for (const StaticBranch &Branch : Program.staticBranchesIn(Owner))
      if (std::optional<size_t> Index = indexAt(Branch.Address)) {
        Instructions[*Index].Kind = TransferKind::Conditional;
        Instructions[*Index].Operand = raw(Branch.Target);
      }
  }

  /// Returns the index of the instruction that starts at \p Address.
  std::optional<size_t> indexAt(LinkAddress Address) const {
    if (!Owner.contains(Address))
      return std::nullopt;
    auto Found = std::ranges::lower_bound(Instructions, raw(Address), {},
                                          &Instruction::Address);
    if (Found == Instructions.end() || Found->Address != raw(Address))
      return std::nullopt;
    return Found - Instructions.begin();
  }

  uint32_t offsetOf(size_t Index) const {
    return Instructions[Index].Address - raw(Owner.Address);
  }

  const Function &Owner;
  Bytes Code;
  /// Empty if any of the code cannot be decoded.
  std::vector<Instruction> Instructions;
  /// In that case, those that could be.
  std::vector<Instruction> BeforeFault;
  /// One for each of Instructions, if they were decoded in full.
  std::vector<llvm::MCInst> FullForms;
};

} // namespace zbrs

#endif // ZBRS_BINARY_LISTING_H
