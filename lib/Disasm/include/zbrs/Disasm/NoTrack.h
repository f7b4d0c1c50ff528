//===- NoTrack.h - The x86-64 prefix that LLVM does not decode ------------===//

#ifndef ZBRS_DISASM_NOTRACK_H
#define ZBRS_DISASM_NOTRACK_H

#include "zbrs/Support/ByteCursor.h"

namespace zbrs {

constexpr uint8_t NoTrackPrefix = 0x3e;

/// Whether \p Code starts with \p Prefix on a jump or call through a register.
inline bool isPrefixedRegisterBranch(Bytes Code, uint8_t Prefix) {
  ByteCursor Fields(Code);
  if (Fields.read<uint8_t>() != Prefix)
    return false;
  auto Opcode = Fields.read<uint8_t>();
  if ((Opcode & 0xf0) == 0x40) // REX
    Opcode = Fields.read<uint8_t>();
  uint8_t Form = Fields.read<uint8_t>() & 0xf8;
  return Opcode == 0xff && (Form == 0xe0 || Form == 0xd0);
}

} // namespace zbrs

#endif // ZBRS_DISASM_NOTRACK_H
