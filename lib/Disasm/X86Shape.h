//===- X86Shape.h - The fields of common x86-64 instructions --------------===//
//
// Apart from their displacements, a program's instructions repeat a few
// thousand patterns. Telling the fields apart is enough to look a pattern up,
// and costs a tenth of decoding. LLVM still decodes each pattern once, and a
// shape that disagrees with it is never used.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_DISASM_X86SHAPE_H
#define ZBRS_LIB_DISASM_X86SHAPE_H

#include "llvm/Support/Endian.h"

#include <array>
#include <string_view>

namespace zbrs {

struct X86Shape {
  /// How many bytes of() reads, whatever the length of the instruction.
  static constexpr size_t Window = 16;

  uint64_t Head; ///< The bytes from the prefix to the SIB.
  uint64_t Stem; ///< The same without the SIB, which only names registers.
  int64_t Displacement; ///< Of a memory operand, or of a direct branch.
  uint32_t Immediate;
  unsigned DisplacementSize;
  unsigned Length; ///< Zero if the encoding is not a common one.

  static X86Shape of(const uint8_t *Code);

private:
  struct Fields {
    bool IsCommon;
    bool HasModRM;
    uint8_t Distance;  ///< Its size.
    uint8_t Immediate; ///< Its size.
  };

  /// What follows each opcode:
  ///   .  nothing    b, z  an immediate of 1 or 4 bytes
  ///   m  a ModRM    B, Z  a ModRM and such an immediate
  ///   -  uncommon   j, J  a distance of 1 or 4 bytes
  static constexpr std::string_view OpcodeMap =
      "mmmmbz--mmmmbz--mmmmbz--mmmmbz--"  // 00
      "mmmmbz--mmmmbz--mmmmbz--mmmmbz--"  // 20
      "----------------................"  // 40
      "---m----zZbB----jjjjjjjjjjjjjjjj"  // 60
      "BZ-Bmmmmmmmm-m--..........------"  // 80
      "--------bz------bbbbbbbbzzzzzzzz"  // a0
      "BB-.--BZ-.--.---mmmm------------"  // c0
      "--------JJ-j----------BZ------mm"  // e0
      "-----------.----mmmmmmmmm-----mm"  // 0f 00
      "--------mmmmmmmm----------------"  // 0f 20
      "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"  // 0f 40
      "mmmmmmmmmmmmmmmmBBBBmmm-------mm"  // 0f 60
      "JJJJJJJJJJJJJJJJmmmmmmmmmmmmmmmm"  // 0f 80
      "---mBm-----mBm-mmm-m--mmm-Bmmmmm"  // 0f a0
      "mmB-BBB-........mmmmmmmmmmmmmmmm"  // 0f c0
      "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm-"; // 0f e0

  static constexpr auto FieldsOfOpcode = [] {
    std::array<Fields, 512> Table{};
    static_assert(OpcodeMap.size() == Table.size());
    for (size_t Opcode = 0; Opcode < Table.size(); ++Opcode) {
      auto Is = [&](std::string_view Letters) {
        return Letters.find(OpcodeMap[Opcode]) != std::string_view::npos;
      };
      Table[Opcode] = {!Is("-"), Is("mBZ"), uint8_t(Is("j") + 4 * Is("J")),
                       uint8_t(Is("bB") + 4 * Is("zZ"))};
    }
    return Table;
  }();
};

/// Computes rather than branches, as the processor could predict none of it.
inline X86Shape X86Shape::of(const uint8_t *Code) {
  using namespace llvm::support::endian;
  // Shifts take less time than loads that wait for one another.
  uint64_t Rest = read64le(Code);
  bool IsNarrow = uint8_t(Rest) == 0x66;
  unsigned At = 0;
  auto SkipIf = [&](bool IsThere) {
    Rest >>= 8 * IsThere;
    At += IsThere;
    return IsThere;
  };
  SkipIf(IsNarrow | ((Rest & 0xfe) == 0xf2));
  SkipIf((Rest & 0xf0) == 0x40);
  unsigned Opcode = SkipIf(uint8_t(Rest) == 0x0f) << 8;
  Opcode |= uint8_t(Rest);
  Fields Follow = FieldsOfOpcode[Opcode];

  // The ModRM is read before it is known whether there is one.
  unsigned ModRM = uint8_t(Rest >> 8), Mode = ModRM >> 6;
  bool NamesSib = (Mode != 3) & ((ModRM & 7) == 4);
  bool HasNoBase = (Mode == 0) & ((Rest >> (8 << NamesSib) & 7) == 5);
  bool HasSib = NamesSib & Follow.HasModRM;
  unsigned HeadSize = At + 1 + Follow.HasModRM + HasSib;
  unsigned Size =
      Follow.Distance + (((Mode == 1) + 4 * ((Mode == 2) | HasNoBase)) &
                         -unsigned(Follow.HasModRM));

  unsigned ImmediateSize = Follow.Immediate;
  ImmediateSize >>= IsNarrow & (ImmediateSize == 4);
  // Of the group at f6 and f7, only test has an immediate.
  ImmediateSize *= ((Opcode | 1) != 0xf7) | !(ModRM & 0x30);

  auto Low = [](uint64_t Value, unsigned Count) {
    return Value & ((uint64_t(1) << 8 * Count) - 1);
  };
  unsigned Spare = (64 - 8 * Size) % 64;
  return {Low(read64le(Code), HeadSize),
          Low(read64le(Code), HeadSize - HasSib),
          int64_t(Low(read32le(Code + HeadSize), Size) << Spare) >> Spare,
          uint32_t(Low(read32le(Code + HeadSize + Size), ImmediateSize)),
          Size,
          Follow.IsCommon * (HeadSize + Size + ImmediateSize)};
}

} // namespace zbrs

#endif // ZBRS_LIB_DISASM_X86SHAPE_H
