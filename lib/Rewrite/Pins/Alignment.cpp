//===- Alignment.cpp - The alignment that moved functions must keep -------===//

#include "zbrs/Rewrite/Pins.h"

namespace zbrs {

uint64_t findAlignment(const Binary &Program, FunctionId Id) {
  LinkAddress Address = Program.function(Id).Address;
  return llvm::MinAlign(raw(Address),
                        Program.file().sectionAt(Address)->Alignment);
}

uint64_t chooseAlignment(const Binary &Program,
                         const CodeReferences &References, const Pins &Pinned) {
  uint64_t Alignment = LeastMovedAlignment;
  llvm::BitVector IsAddressTaken = findAddressTaken(Program, References);
  for (FunctionId Id : IsAddressTaken.set_bits())
    if (!Pinned.contains(Id) && !Program.function(Id).isPlt())
      Alignment =
          std::clamp(findAlignment(Program, Id), Alignment, MaxMovedAlignment);
  return Alignment;
}

} // namespace zbrs
