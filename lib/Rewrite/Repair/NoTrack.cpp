//===- NoTrack.cpp - Gets the notrack prefix through llvm-bolt ------------===//

#include "NoTrack.h"

#include "zbrs/Disasm/Decoder.h"
#include "zbrs/Disasm/NoTrack.h"

namespace zbrs {

constexpr uint8_t AddressSizePrefix = 0x67;

void maskNoTrack(const CodeReferences &References, ElfImage &Copy) {
  for (LinkAddress Place : References.NoTrackBranches)
    Copy.write(Place, AddressSizePrefix, 1);
}

void unmaskNoTrack(const ElfFile &Input, const CodeReferences &References,
                   ElfImage &Output) {
  if (References.NoTrackBranches.empty())
    return;
  auto Unmask = [&](LinkAddress Place) {
    if (isPrefixedRegisterBranch(Output.file().bytesFrom(Place),
                                 AddressSizePrefix))
      Output.write(Place, NoTrackPrefix, 1);
  };
  llvm::for_each(References.NoTrackBranches, Unmask);
  Decoder Decode(Architecture::X86);
  for (const Section &Each : Output.file().sections()) {
    std::vector<Instruction> Code;
    if (Each.IsCode && !Input.sectionAt(Each.Address))
      Decode.decodeRun(Each.Contents, raw(Each.Address), Each.Contents.size(),
                       Code, nullptr);
    for (const Instruction &Inst : Code)
      if (Inst.Kind == TransferKind::IndirectJump ||
          Inst.Kind == TransferKind::IndirectCall)
        Unmask(LinkAddress(Inst.Address));
  }
}

} // namespace zbrs
