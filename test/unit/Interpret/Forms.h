//===- Forms.h - Every form of every instruction --------------------------===//
//
// The forms are found by decoding all opcodes, so no list can fall behind.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TEST_UNIT_INTERPRET_FORMS_H
#define ZBRS_TEST_UNIT_INTERPRET_FORMS_H

#include "Lowering.h"
#include "Sandbox.h"

#include <random>

namespace zbrs::x86 {

using Random = std::mt19937_64;

/// One opcode at one operand size, with either a register or a memory operand.
struct Form {
  bool IsVex;
  unsigned Prefix; ///< None, 66, f3 or f2, numbered as in VEX.
  unsigned Map;
  bool IsWide;
  bool IsLong;
  uint8_t Opcode;
  uint8_t ModRm;
  DecodedInstruction Example;
  /// IsVex is then set too, and IsLong asks for 512 bits rather than fewer.
  bool IsEvex = false;

  StringRef name() const {
    return ZydisMnemonicGetString(Example.Info.mnemonic);
  }
  bool hasMemory() const { return ModRm < 0xc0; }
};

const std::vector<Form> &allForms();

/// Encodes \p Shape with random registers, addressing and immediates.
Bytes encodeAtRandom(const Form &Shape, Random &Rng,
                     DecodedInstruction &Decoded);

std::string disassemble(const DecodedInstruction &Inst);

} // namespace zbrs::x86

#endif // ZBRS_TEST_UNIT_INTERPRET_FORMS_H
