//===- Padding.cpp - What fills the gaps between functions ----------------===//

#include "zbrs/Disasm/Padding.h"

namespace zbrs {

bool isPadding(Bytes Code, Architecture Arch) {
  llvm::StringRef Rest = asText(Code);
  while (!(Rest = Rest.ltrim('\0')).empty()) {
    if (Arch == Architecture::AArch64) {
      // lld fills with its trap instruction.
      if (!Rest.consume_front("\x1f\x20\x03\xd5") &&
          !Rest.consume_front("\xd4\xd4\xd4\xd4"))
        return false;
      continue;
    }
    // A long nop has prefixes, an opcode, and an operand that ends in zeros.
    Rest = Rest.ltrim("\x66\x2e");
    if (Rest.consume_front("\x0f\x1f"))
      Rest = Rest.substr(1);
    else if (!Rest.consume_front("\x90") && !Rest.consume_front("\xcc"))
      return false;
  }
  return true;
}

} // namespace zbrs
