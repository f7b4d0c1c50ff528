//===- Operation.h - One step of decoded code -----------------------------===//
//
// The semantics of an instruction see only slots of a RegisterFile. The engine
// loads a memory operand into a slot beforehand, stores it afterwards, and
// tracks what is unknown, so "add" is written once for all its forms.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_INTERPRET_OPERATION_H
#define ZBRS_LIB_INTERPRET_OPERATION_H

#include "zbrs/Interpret/CpuState.h"

#include <bit>
#include <cstddef>
#include <cstring>

namespace zbrs::lookahead {
class Memory;
} // namespace zbrs::lookahead

namespace zbrs::x86 {

/// A byte offset into a RegisterFile.
using Slot = uint16_t;

constexpr Parts TemporaryPart = 1 << 13;

struct RegisterFile {
  /// While a block runs, Rip is its first address.
  CpuState Cpu;
  uint64_t Zero = 0;
  uint64_t Immediate = 0;
  uint64_t Temporary = 0;
  std::array<uint8_t, 64> Operand{};
  lookahead::Memory *Data = nullptr;

  uint8_t *at(Slot Where) { return reinterpret_cast<uint8_t *>(this) + Where; }

  template <typename T> T get(Slot Where) {
    T Value;
    std::memcpy(&Value, at(Where), sizeof Value);
    return Value;
  }

  /// As on the processor, a 32-bit integer clears the upper half.
  template <typename T> void set(Slot Where, T Value) {
    std::conditional_t<std::is_same_v<T, uint32_t>, uint64_t, T> Wide = Value;
    std::memcpy(at(Where), &Wide, sizeof Wide);
  }

  /// Gives \p Defined their \p Values, and makes \p Undefined unknown.
  void setFlags(Parts Values, Parts Defined = StatusFlags,
                Parts Undefined = 0) {
    Cpu.Flags = (Cpu.Flags & ~Defined) | (Values & Defined);
    Cpu.Unknown = (Cpu.Unknown & ~Defined) | Undefined;
  }

  /// \p Condition is the low four bits of the opcode of a Jcc.
  bool holds(unsigned Condition) const {
    uint64_t F = Cpu.Flags;
    unsigned Carry = F & 1, IsZero = F >> 6 & 1, Sign = F >> 7 & 1;
    unsigned Overflow = F >> 11 & 1, Less = Sign ^ Overflow;
    unsigned Truths = Overflow | Carry << 1 | IsZero << 2 |
                      (Carry | IsZero) << 3 | Sign << 4 | (F >> 2 & 1) << 5 |
                      Less << 6 | (Less | IsZero) << 7;
    return (Truths >> (Condition >> 1) ^ Condition) & 1;
  }
};

constexpr Slot gprSlot(unsigned Index) {
  return offsetof(RegisterFile, Cpu.Gprs) + Index * sizeof(uint64_t);
}
constexpr Slot vectorSlot(unsigned Index) {
  return offsetof(RegisterFile, Cpu.Vectors) + Index * sizeof(Vector);
}
constexpr Slot maskSlot(unsigned Index) {
  return offsetof(RegisterFile, Cpu.Masks) + Index * sizeof(uint64_t);
}
constexpr Slot BlockStartSlot = offsetof(RegisterFile, Cpu.Rip);
constexpr Slot ZeroSlot = offsetof(RegisterFile, Zero);
constexpr Slot ImmediateSlot = offsetof(RegisterFile, Immediate);
constexpr Slot TemporarySlot = offsetof(RegisterFile, Temporary);
constexpr Slot OperandSlot = offsetof(RegisterFile, Operand);

struct Operation;

/// Returns false if it cannot tell the outputs, which then become unknown.
using Handler = bool (*)(RegisterFile &, const Operation &);

struct Operation {
  Handler Execute;
  Parts Reads = 0;
  Parts Writes = 0;
  int64_t Immediate = 0;

  int32_t Displacement = 0;
  Slot Base = ZeroSlot;
  Slot Index = ZeroSlot;
  Slot Segment = ZeroSlot;
  /// The general registers that the address depends on.
  uint16_t AddressGprs = 0;

  /// The destination comes first.
  std::array<Slot, 3> Operands{ZeroSlot, ZeroSlot, ZeroSlot};
  uint16_t Mnemonic = 0;

  uint8_t Scale = 0;
  uint8_t AccessSize = 0;
  /// The address bits that must be clear.
  uint8_t AlignmentMask = 0;
  /// In bytes: of the vectors, or else of the last operand.
  uint8_t Width = 0;
  /// A condition code, or what else the family says.
  uint8_t Variant = 0;
  /// Added to rsp at the end.
  int8_t StackChange = 0;
  bool Loads : 1 = false;
  bool Stores : 1 = false;
  /// A VEX instruction clears the rest of its destination.
  bool IsVex : 1 = false;
  /// It can fault or write anywhere, so the run cannot go on without it.
  bool IsVital : 1 = false;

  uint64_t offset(RegisterFile &M) const {
    return M.get<uint64_t>(Base) + M.get<uint64_t>(Index) * Scale +
           Displacement;
  }
};

template <typename T> constexpr unsigned BitsOf = 8 * sizeof(T);

template <typename T> constexpr bool isNegative(T Value) {
  return Value >> (BitsOf<T> - 1) & 1;
}

constexpr Parts flagIf(bool IsSet, Parts Flag) { return IsSet ? Flag : 0; }

/// The zero, sign and parity flags that go with \p Result.
template <typename T> constexpr Parts resultFlags(T Result) {
  return flagIf(!Result, ZeroFlag) | flagIf(isNegative(Result), SignFlag) |
         flagIf(!__builtin_parity(uint8_t(Result)), ParityFlag);
}

} // namespace zbrs::x86

#endif // ZBRS_LIB_INTERPRET_OPERATION_H
