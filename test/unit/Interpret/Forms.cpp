//===- Forms.cpp - Every form of every instruction ------------------------===//

#include "Forms.h"

#include "Rulebook.h"

#include <set>
#include <utility>

namespace zbrs::x86 {

static bool decodeForm(Bytes &Code, DecodedInstruction &Into) {
  ZydisDecoder Decoder;
  ZydisDecoderInit(&Decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&Decoder, Code.data(), Code.size(),
                                           &Into.Info,
                                           Into.AllOperands.data())))
    return false;
  Code.resize(Into.Info.length);
  return true;
}

/// \p Extension holds the bits R, X and B, and \p Third is VEX's own register.
/// \p Evex holds what only EVEX has, as laid out in its last byte, and R'.
static Bytes encodeForm(const Form &Shape, unsigned Extension, unsigned Third,
                        bool HasRex, unsigned Evex = 0) {
  Bytes Code;
  auto Add = [&](auto... Each) { (Code.push_back(Each), ...); };
  if (Shape.IsEvex) {
    constexpr unsigned HighReg = 0x100, HighThird = 8, Length = 0x60;
    Add(0x62, (~Extension & 7) << 5 | (Evex & HighReg ? 0 : 0x10) | Shape.Map,
        Shape.IsWide << 7 | (~Third & 15) << 3 | 4 | Shape.Prefix,
        (Shape.IsLong ? (Evex & ~Length) | 0x40 : Evex & ~0x40) ^ HighThird);
  } else if (Shape.IsVex) {
    Add(0xc4, (~Extension & 7) << 5 | Shape.Map,
        Shape.IsWide << 7 | (~Third & 15) << 3 | Shape.IsLong << 2 |
            Shape.Prefix);
  } else {
    // Without VEX, IsLong stands for a size prefix before another.
    if (Shape.IsLong)
      Add(0x66);
    if (Shape.Prefix)
      Add(std::array{0x66, 0xf3, 0xf2}[Shape.Prefix - 1]);
    if (HasRex || Shape.IsWide)
      Add(0x40 | Shape.IsWide << 3 | Extension);
    if (Shape.Map)
      Add(0x0f);
    if (Shape.Map > 1)
      Add(Shape.Map == 2 ? 0x38 : 0x3a);
  }
  Add(Shape.Opcode, Shape.ModRm);
  return Code;
}

static std::vector<Form> findForms() {
  std::vector<Form> Forms;
  std::set<std::array<unsigned, 8>> Seen;
  for (unsigned Bits = 0; Bits < 3 << 18; ++Bits) {
    auto Take = [Left = Bits](unsigned Count) mutable {
      return std::exchange(Left, Left >> Count) & ((1 << Count) - 1);
    };
    Form Shape;
    Shape.ModRm = Take(3) << 3;
    Shape.ModRm |= Take(1) ? 0xc0 : 0;
    Shape.Opcode = Take(8);
    Shape.Map = Take(2);
    Shape.Prefix = Take(2);
    Shape.IsWide = Take(1);
    Shape.IsLong = Take(1);
    unsigned Encoding = Take(2);
    Shape.IsVex = Encoding > 0;
    Shape.IsEvex = Encoding > 1;
    Bytes Code = encodeForm(Shape, 0, 0, false);
    size_t OpcodeOffset = Code.size() - 2;
    Code.resize(ZYDIS_MAX_INSTRUCTION_LENGTH);
    const ZydisDecodedInstruction &Info = Shape.Example.Info;
    if (!decodeForm(Code, Shape.Example) || Info.opcode != Shape.Opcode ||
        Info.opcode_map != Shape.Map || Info.length <= OpcodeOffset ||
        isForXeonPhi(Info))
      continue;
    bool HasModRm = Info.attributes & ZYDIS_ATTRIB_HAS_MODRM;
    bool Repeats = Info.attributes & ZYDIS_ATTRIB_HAS_REP;
    if (Seen.insert({Info.mnemonic,
                     Encoding << 10 | Shape.Map << 8 | Shape.Opcode,
                     Info.operand_width, Info.avx.vector_length,
                     Shape.Example.AllOperands[0].size, Shape.IsWide,
                     HasModRm && Shape.hasMemory(), Repeats})
            .second)
      Forms.push_back(Shape);
  }
  return Forms;
}

const std::vector<Form> &allForms() {
  static const std::vector<Form> Forms = findForms();
  return Forms;
}

Bytes encodeAtRandom(const Form &Shape, Random &Rng,
                     DecodedInstruction &Decoded) {
  static constexpr uint8_t Edges[] = {0,  0,  1,  2,  7,    8,    15,   16,
                                      31, 32, 63, 64, 0x7f, 0x80, 0xff, 0xff};
  static constexpr uint8_t Prefixes[] = {0x2e, 0x3e, 0x64, 0x65, 0x67, 0xf0};
  for (;;) {
    Form Mutant = Shape;
    unsigned Reg = Rng() % 2 ? Rng() % 8 : Shape.ModRm >> 3 & 7;
    unsigned Rm = Rng() % 8, Extension = Rng() % 8;
    unsigned Third = Rng() % 2 ? Rng() % 16 : 0;
    if (Rng() % 6 == 0) { // One register in several roles.
      Rm = Reg;
      Extension = 0;
      Third = Rng() % 2 ? Reg : Third;
    }
    Mutant.ModRm = (Shape.hasMemory() ? Rng() % 3 : 3) << 6 | Reg << 3 | Rm;
    Bytes Code = encodeForm(Mutant, Extension, Third, Rng() % 2,
                            Rng() & (Rng() % 8 ? 0x1af : 0x1bf));
    if (!(Shape.Example.Info.attributes & ZYDIS_ATTRIB_HAS_MODRM))
      Code.pop_back();
    if (Rng() % 8 == 0) // Segments, the address size and lock.
      Code.insert(Code.begin(), Prefixes[Rng() % std::size(Prefixes)]);
    while (Code.size() < ZYDIS_MAX_INSTRUCTION_LENGTH)
      Code.push_back(Rng() % 2 ? Rng() : Edges[Rng() % std::size(Edges)]);
    if (decodeForm(Code, Decoded) &&
        Decoded.Info.mnemonic == Shape.Example.Info.mnemonic)
      return Code;
  }
}

std::string disassemble(const DecodedInstruction &Inst) {
  ZydisFormatter Formatter;
  ZydisFormatterInit(&Formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  std::array<char, 128> Text{};
  ZydisFormatterFormatInstruction(
      &Formatter, &Inst.Info, Inst.AllOperands.data(),
      Inst.Info.operand_count_visible, Text.data(), Text.size(),
      ZYDIS_RUNTIME_ADDRESS_NONE, nullptr);
  return Text.data();
}

} // namespace zbrs::x86
