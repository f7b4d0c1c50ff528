//===- Instruction.h - How an x86-64 instruction passes control -----------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_INSTRUCTION_H
#define ZBRS_LIB_SOFTSAMPLE_INSTRUCTION_H

#include "Tracee.h"

#include <array>

namespace zbrs {

struct SteppedInstruction {
  enum class Transfer : uint8_t {
    Plain,
    PushFlags, ///< Plain, but it would store the trap flag of a step.
    Direct,    ///< A jump or call to Target.
    Conditional,
    Return,
    Indirect,
    SystemCall,
    Opaque, ///< Traps, far transfers, transactions, and what does not decode.
  };

  uint64_t Address = 0;
  uint64_t Target = 0;
  uint8_t Length = 0;
  uint8_t Opcode = 0;
  bool CountsInEcx = false;
  Transfer Kind = Transfer::Opaque;

  uint64_t next() const { return Address + Length; }
  bool isPlain() const { return Kind <= Transfer::PushFlags; }
  /// Whether this is a branch and is taken when run on \p Regs. The address
  /// reached cannot tell, since a branch may lead to the next instruction.
  bool isTaken(const Registers &Regs) const;
};

/// Decodes from a small window on a process's memory. Code can change, so keep
/// one no longer than the thread's stop.
class CodeReader {
public:
  explicit CodeReader(const ProcessMemory &Memory) : Memory(Memory) {}

  SteppedInstruction decode(uint64_t Address);

private:
  const ProcessMemory &Memory;
  std::array<uint8_t, 256> Buffer;
  Bytes Window;
  uint64_t WindowStart = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_INSTRUCTION_H
