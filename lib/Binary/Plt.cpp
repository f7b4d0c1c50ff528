//===- Plt.cpp - Branches through the PLT and the GOT ---------------------===//

#include "zbrs/Binary/Plt.h"

#include "llvm/Support/Endian.h"

namespace zbrs {

constexpr StringRef CallThroughSlot = "\xff\x15", JumpThroughSlot = "\xff\x25";

bool isInPlt(const Binary &Program, FunctionId Id) {
  const Function &Each = Program.function(Id);
  return Each.isPlt() ||
         Program.file().sectionAt(Each.Address)->Name.starts_with(".plt");
}

std::optional<LinkAddress> findBranchSlot(const ElfFile &File,
                                          LinkAddress Address) {
  constexpr size_t Size = 6;
  StringRef Code = asText(File.bytesFrom(Address));
  if (File.architecture() != Architecture::X86 || Code.size() < Size ||
      !(Code.consume_front(CallThroughSlot) ||
        Code.consume_front(JumpThroughSlot)))
    return std::nullopt;
  return Address + Size + int32_t(llvm::support::endian::read32le(Code.data()));
}

std::optional<LinkAddress> findPlainStubSlot(const ElfFile &File,
                                             LinkAddress Stub) {
  StringRef Code = asText(File.bytesFrom(Stub)), Jump = Code;
  Jump.consume_front("\xf3\x0f\x1e\xfa"); // endbr64
  Jump.consume_front("\xf2");             // bnd
  if (!Jump.starts_with(JumpThroughSlot))
    return std::nullopt;
  return findBranchSlot(File, Stub + (Code.size() - Jump.size()));
}

} // namespace zbrs
