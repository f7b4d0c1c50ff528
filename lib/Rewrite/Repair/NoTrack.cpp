//===- NoTrack.cpp - Gets the notrack prefix through llvm-bolt ------------===//

#include "NoTrack.h"

#include "zbrs/Disasm/Decoder.h"
#include "zbrs/Disasm/NoTrack.h"

namespace zbrs {

constexpr uint8_t AddressSizePrefix = 0x67;

static void setPrefix(ElfImage &Image, LinkAddress Place, uint8_t Prefix) {
  if (Bytes Code = Image.file().bytesFrom(Place); !Code.empty())
    *Image.edit(Code.data()) = Prefix;
}

void maskNoTrack(const CodeReferences &References, ElfImage &Copy) {
  for (LinkAddress Place : References.UntrackedBranches)
    setPrefix(Copy, Place, AddressSizePrefix);
}

void unmaskNoTrack(const ElfFile &Input, const CodeReferences &References,
                   ElfImage &Output) {
  if (References.UntrackedBranches.empty())
    return;
  auto Unmask = [&](LinkAddress Place) {
    if (isPrefixedRegisterBranch(Output.file().bytesFrom(Place),
                                 AddressSizePrefix))
      setPrefix(Output, Place, NoTrackPrefix);
  };
  llvm::for_each(References.UntrackedBranches, Unmask);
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
