//===- Decoder.h - What an instruction does to control flow ---------------===//
//
// Addresses are plain numbers here: results are in whichever address space the
// caller places the code.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_DISASM_DECODER_H
#define ZBRS_DISASM_DECODER_H

#include "zbrs/Disasm/DataFlow.h"
#include "zbrs/Support/Architecture.h"
#include "zbrs/Support/ByteCursor.h"

#include "llvm/MC/MCInst.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace zbrs {

enum class TransferKind : uint8_t {
  Next, ///< Goes on to the next instruction.
  Call,
  IndirectCall,
  Conditional,
  Jump,
  IndirectJump,
  Return,
  Trap, ///< Goes nowhere.
};

constexpr bool isCall(TransferKind Kind) {
  return Kind == TransferKind::Call || Kind == TransferKind::IndirectCall;
}

constexpr bool isDirect(TransferKind Kind) {
  return Kind == TransferKind::Call || Kind == TransferKind::Conditional ||
         Kind == TransferKind::Jump;
}

/// Whether control may reach the next instruction, after a call if need be.
constexpr bool continues(TransferKind Kind) {
  return Kind == TransferKind::Next || Kind == TransferKind::Conditional ||
         isCall(Kind);
}

struct Instruction {
  uint64_t Address;
  /// The target of a direct branch, else the address in a PC-relative operand,
  /// else zero.
  uint64_t Operand;
  uint8_t Length;
  TransferKind Kind;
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

/// What BOLT has made of a jump by the time that it hashes the function.
enum class JumpRole : uint8_t {
  Plain, ///< Also that of any other instruction.
  TailCall,
  Nop,
};

/// What an instruction adds to BOLT's hashes. An empty text adds nothing.
struct Spelling {
  llvm::StringRef Opcode;   ///< To the function's hash, and the block's strict.
  llvm::StringRef Mnemonic; ///< To the block's loose hash.
  /// The operand that BOLT replaces with a symbol for Instruction::Operand.
  std::optional<unsigned> AddressOperand;
  /// The operand that BOLT replaces with the target of a relocation, if any.
  std::optional<unsigned> RelocatableOperand;
  /// Which part of the address either operand holds; zero if there is no
  /// choice.
  unsigned Specifier = 0;
};

/// One thread at a time may use a decoder.
class Decoder {
public:
  class Backend;

  explicit Decoder(Architecture Arch);
  ~Decoder();

  /// Decodes the first instruction of \p Code, which lies at \p Address.
  std::optional<Instruction> decode(Bytes Code, uint64_t Address) const;

  /// Does the same, and fills \p Full, which must be empty, for spell().
  std::optional<Instruction> decodeInFull(Bytes Code, uint64_t Address,
                                          llvm::MCInst &Full) const;

  /// Appends the instructions that start in the first \p Size bytes of \p Code,
  /// and their full forms if asked. Returns false if one cannot be decoded.
  bool decodeRun(Bytes Code, uint64_t Address, size_t Size,
                 std::vector<Instruction> &Found,
                 std::vector<llvm::MCInst> *FullForms) const;

  /// Changes the operands of \p Full as BOLT would. The texts last as long as
  /// the decoder.
  Spelling spell(llvm::MCInst &Full, const Instruction &Inst,
                 JumpRole Role) const;

  /// Returns the assembly of \p Full, without the target of a direct branch.
  std::string print(const llvm::MCInst &Full, const Instruction &Inst) const;

  /// Appends the addresses outside \p Code to which it may branch, and perhaps
  /// others, without the cost of decoding. Branches that cannot reach further
  /// than NearReach are left out unless \p WantsNear is set.
  void guessReferences(Bytes Code, uint64_t Address, bool WantsNear,
                       std::vector<uint64_t> &Targets) const;
  static constexpr uint64_t NearReach = 130;

  /// Looks back from the indirect jump that ends \p Leading for the idioms that
  /// BOLT knows. \p Code starts with the first of these instructions.
  JumpSource traceJump(Bytes Code, std::span<const Instruction> Leading) const;

  DataFlow dataFlowOf(const llvm::MCInst &Full, const Instruction &Inst) const;
  /// What a call does to \p Place, by the architecture's calling convention.
  CallRole callRoleOf(Storage Place) const;

private:
  std::unique_ptr<Backend> Target;
};

} // namespace zbrs

#endif // ZBRS_DISASM_DECODER_H
