//===- CodePatcher.h - Writes machine code over that of an image ----------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_CODEPATCHER_H
#define ZBRS_LIB_REWRITE_REPAIR_CODEPATCHER_H

#include "ElfImage.h"

#include "llvm/Support/Endian.h"

namespace zbrs {

class CodePatcher {
public:
  CodePatcher(ElfImage &Image, LinkAddress Start) : Image(Image), Next(Start) {}

  static size_t sizeOfJump(Architecture Arch) {
    return Arch == Architecture::X86 ? 5 : 4;
  }
  void jump(LinkAddress Target) { branch(Target, 0xe9, 0x14000000); }

  /// Writes a replacement for _exit(), which calls \p Finish and then exits
  /// with the status in its first argument.
  void exitAfter(LinkAddress Finish) {
    if (isX86())
      put("\x57"); // push %rdi
    else
      put(0x2a0003f3); // mov w19, w0
    branch(Finish, 0xe8, 0x94000000);
    if (isX86())
      return put({"\x5f\xb8\xe7\0\0\0\x0f\x05", 8}); // pop %rdi; exit_group
    for (uint32_t Word : {0x2a1303e0U, 0xd2800bc8U, 0xd4000001U})
      put(Word); // mov w0, w19; exit_group
  }

private:
  bool isX86() const {
    return Image.file().architecture() == Architecture::X86;
  }
  void put(StringRef Code) {
    llvm::copy(Code, Image.edit(Image.file().bytesFrom(Next).data()));
    Next = Next + Code.size();
  }
  void put(uint32_t Word) {
    llvm::support::ulittle32_t Little(Word);
    put({reinterpret_cast<const char *>(&Little), sizeof(Little)});
  }
  void branch(LinkAddress Target, uint8_t X86Opcode, uint32_t ArmOpcode) {
    if (!isX86())
      return put(ArmOpcode | ((Target - Next) / 4 & 0x3ffffff));
    put(asText({&X86Opcode, 1}));
    put(uint32_t(Target - Next - 4));
  }

  ElfImage &Image;
  LinkAddress Next;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_CODEPATCHER_H
