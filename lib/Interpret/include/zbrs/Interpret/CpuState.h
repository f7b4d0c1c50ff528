//===- CpuState.h - The registers of an x86-64 thread ---------------------===//

#ifndef ZBRS_INTERPRET_CPUSTATE_H
#define ZBRS_INTERPRET_CPUSTATE_H

#include <array>
#include <cstdint>
#include <optional>

namespace zbrs::x86 {

/// The general registers, numbered as in the encoding.
enum Gpr : unsigned { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, NumGprs = 16 };

using Vector = std::array<uint8_t, 64>;

/// A set of parts of the state. A flag has the bit that it has in RFLAGS.
using Parts = uint64_t;

constexpr Parts CarryFlag = 1 << 0;
constexpr Parts ParityFlag = 1 << 2;
constexpr Parts ZeroFlag = 1 << 6;
constexpr Parts SignFlag = 1 << 7;
constexpr Parts DirectionFlag = 1 << 10;
constexpr Parts OverflowFlag = 1 << 11;
constexpr Parts StatusFlags =
    CarryFlag | ParityFlag | ZeroFlag | SignFlag | OverflowFlag;
/// MXCSR, which is either as a program starts with it or else unknown.
constexpr Parts FloatMode = 1 << 12;
/// The sticky exception flags of MXCSR.
constexpr Parts FloatFlags = 1 << 14;

/// The masks and zmm16 to zmm31 together. Once unknown, they stay so.
constexpr Parts EvexRegisters = 1 << 15;

constexpr Parts gprPart(unsigned Index) { return Parts(1) << (16 + Index); }
constexpr Parts lowHalf(unsigned Index) { return Parts(1) << (32 + Index); }
/// All of a vector register above its first 128 bits.
constexpr Parts highHalf(unsigned Index) { return Parts(1) << (48 + Index); }
constexpr Parts AllHighHalves = Parts(0xffff) << 48;

/// What is not here, such as the x87 registers, is always unknown.
struct CpuState {
  std::array<uint64_t, NumGprs> Gprs{};
  uint64_t Rip = 0;
  uint64_t Flags = 0;
  uint64_t FsBase = 0;
  uint64_t GsBase = 0;
  std::array<Vector, 32> Vectors{};
  std::array<uint64_t, 8> Masks{};
  Parts Unknown = 0;
  std::optional<uint16_t> X87Control;
  std::optional<uint32_t> Mxcsr;
  bool MayHaveShadowStack = true;

  void setMxcsr(uint32_t Value) {
    constexpr uint32_t StickyBits = 0x3f, Inexact = 0x20, Default = 0x1f80;
    if ((Value & ~StickyBits) != Default)
      Unknown |= FloatMode;
    // Nearly any operation could be the first to be inexact.
    Mxcsr = Value & Inexact ? std::optional(Value) : std::nullopt;
  }
};

} // namespace zbrs::x86

#endif // ZBRS_INTERPRET_CPUSTATE_H
