//===- ReturnAddress.cpp - Where a function gets its own ------------------===//
//
// This runs on every function of a program, so it matches bytes rather than
// decoding operands.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Disasm/ReturnAddress.h"

namespace zbrs {

using llvm::StringRef;

/// Returns the displacement if \p Text is a 64-bit load from the stack pointer
/// or, with \p IsFromFrame, the frame pointer.
static std::optional<int> matchLoad(StringRef Text, bool IsFromFrame) {
  if (!Text.consume_front("\x48\x8b") && !Text.consume_front("\x4c\x8b"))
    return std::nullopt;
  uint8_t Mode = Text[0] & 0xc7;
  if (IsFromFrame ? Mode == 0x45 : Mode == 0x44 && Text[1] == 0x24)
    return Text.back();
  if (!IsFromFrame && Mode == 0x04 && Text[1] == 0x24)
    return 0;
  return std::nullopt;
}

ReturnAddressUses
findReturnAddressUses(Bytes Code, std::span<const Instruction> Instructions,
                      Architecture Arch) {
  ReturnAddressUses Found;
  std::optional<int> Depth = 0, FrameDepth; // Below the return address.
  for (auto [Index, Inst] : llvm::enumerate(Instructions)) {
    Bytes Encoding =
        Code.subspan(Inst.Address - Instructions.front().Address, Inst.Length);
    StringRef Text = asText(Encoding);
    if (Inst.Kind != TransferKind::Next)
      Depth.reset();
    if (!Depth && !FrameDepth)
      break;
    if (Arch == Architecture::AArch64) { // add x30, x30, #N
      Found.IsAdvancedInPlace |=
          (ByteCursor(Encoding).read<uint32_t>() & 0xff0003ff) == 0x910003de;
      continue;
    }
    // The opcodes of push and pop hold a register, which a prefix can extend.
    uint8_t Short = Text.ltrim('\x41').size() == 1 ? Text.back() & 0xf8 : 0;
    if ((FrameDepth && matchLoad(Text, /*IsFromFrame=*/true) == FrameDepth) ||
        (Depth && matchLoad(Text, /*IsFromFrame=*/false) == Depth) ||
        (Depth == 0 && Short == 0x58))
      Found.Loads.push_back(Index);
    if (!Depth)
      continue;
    Found.IsAdvancedInPlace |=
        !*Depth && (Text.starts_with("\x48\x83\x04\x24") || // add $N, (%rsp)
                    Text == "\x48\xff\x04\x24");            // inc (%rsp)
    if (Short == 0x50 || Short == 0x58)
      *Depth += Short == 0x50 ? 8 : -8;
    else if (Text == "\x48\x89\xe5") // mov %rsp, %rbp
      FrameDepth = Depth;
    else if (Text.starts_with("\x48\x83\xec")) // sub $N, %rsp
      *Depth += int8_t(Text.back());
    else if (Text.starts_with("\x48\x81\xec") ||
             Text.starts_with("\x48\x83\xe4"))
      Depth.reset(); // A large frame, or an aligned one.
  }
  return Found;
}

} // namespace zbrs
