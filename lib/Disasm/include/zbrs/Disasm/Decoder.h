//===- Decoder.h - What an instruction does to control flow ---------------===//
//
// Addresses are plain numbers here: results are in whichever address space the
// caller places the code.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_DISASM_DECODER_H
#define ZBRS_DISASM_DECODER_H

#include "zbrs/Support/Architecture.h"
#include "zbrs/Support/ByteCursor.h"

#include <memory>
#include <optional>

namespace zbrs {

enum class Flow : uint8_t {
  Next, ///< Goes on to the next instruction.
  Call,
  IndirectCall,
  Conditional,
  Jump,
  IndirectJump,
  Return,
  Trap, ///< Goes nowhere.
};

constexpr bool isCall(Flow Kind) {
  return Kind == Flow::Call || Kind == Flow::IndirectCall;
}

constexpr bool isDirect(Flow Kind) {
  return Kind == Flow::Call || Kind == Flow::Conditional || Kind == Flow::Jump;
}

/// Whether control may reach the next instruction, after a call if need be.
constexpr bool continues(Flow Kind) {
  return Kind == Flow::Next || Kind == Flow::Conditional || isCall(Kind);
}

struct Instruction {
  uint64_t Address;
  /// The target of a direct branch, else the address in a PC-relative operand,
  /// else zero.
  uint64_t Operand;
  uint8_t Length;
  Flow Kind;
  bool IsEpilogue; ///< Takes a stack frame down.
};

/// Where an indirect jump finds its target.
struct JumpSource {
  enum class Kind : uint8_t {
    Unknown,
    Slot,          ///< In the pointer at Address.
    PointerTable,  ///< In an array of pointers at Address.
    DistanceTable, ///< In an array of 32-bit distances from Address.
  };

  Kind Shape = Kind::Unknown;
  uint64_t Address = 0;
};

/// One thread at a time may use a decoder.
class Decoder {
public:
  class Machine;

  explicit Decoder(Architecture Arch);
  ~Decoder();

  /// Decodes the first instruction of \p Code, which lies at \p Address.
  std::optional<Instruction> decode(Bytes Code, uint64_t Address) const;

  /// Looks back from the indirect jump that ends \p Leading for the idioms that
  /// BOLT knows. \p Code starts with the first of these instructions.
  JumpSource traceJump(Bytes Code, std::span<const Instruction> Leading) const;

private:
  std::unique_ptr<Machine> Target;
};

} // namespace zbrs

#endif // ZBRS_DISASM_DECODER_H
