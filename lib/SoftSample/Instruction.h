//===- Instruction.h - How an x86-64 instruction passes control -----------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_INSTRUCTION_H
#define ZBRS_LIB_SOFTSAMPLE_INSTRUCTION_H

#include "Tracee.h"

#include <array>

namespace zbrs {

struct SteppedInstruction {
  enum class Transfer : uint8_t {
    Plain,
    PushFlags, ///< pushf, which exposes the trap flag when single-stepped.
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
  /// Whether this is a branch that is taken when run with \p Regs. The next PC
  /// cannot show that, since a branch may target the following instruction.
  bool isTaken(const Registers &Regs) const;
};

/// Decodes instructions from a cached window of a process's memory. Code can
/// change, so discard the reader when the thread resumes.
class TraceeCodeReader {
public:
  explicit TraceeCodeReader(const ProcessMemory &Memory) : Memory(Memory) {}

  SteppedInstruction decode(uint64_t Address);

private:
  const ProcessMemory &Memory;
  std::array<uint8_t, 256> Buffer;
  Bytes Window;
  uint64_t WindowStart = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_INSTRUCTION_H
