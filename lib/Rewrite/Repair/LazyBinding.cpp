//===- LazyBinding.cpp - Keeps --plt from changing when symbols are bound -===//

#include "LazyBinding.h"

#include "Equivalence/LoaderCheck.h"

#include "zbrs/Binary/Plt.h"

using namespace llvm::ELF;

namespace zbrs {

bool canBypassPlt(const Binary &Program, const CodeReferences &References) {
  bool HasStubs = false;
  for (auto [Id, Each] : llvm::enumerate(Program.functions())) {
    if (!References.Traits[Id].IsBranchTarget ||
        Each.Source == Function::Origin::PltHeader || !isInPlt(Program, Id))
      continue;
    if (!findPlainStubSlot(Program.file(), Each.Address))
      return false;
    HasStubs = true;
  }
  return HasStubs;
}

void lendDynamicFlags(ElfImage &Copy) {
  for (const Elf64::Dyn &Entry : dynamicEntriesOf(Copy.file()))
    if (Entry.d_tag == DT_SYMENT)
      Copy.edit(&Entry)->d_tag = DT_FLAGS;
}

void restoreDynamicFlags(const ElfFile &Input, ElfImage &Output) {
  for (auto [Old, New] :
       llvm::zip(dynamicEntriesOf(Input), dynamicEntriesOf(Output.file())))
    if (llvm::is_contained<int64_t>({DT_SYMENT, DT_FLAGS, DT_FLAGS_1},
                                    Old.d_tag))
      *Output.edit(&New) = Old;
}

} // namespace zbrs
