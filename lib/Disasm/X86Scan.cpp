//===- X86Scan.cpp - Find x86-64 references without decoding --------------===//
//
// Decoding all of a large program would take longer than the rest of a
// conversion. Matching bytes is some hundred times faster; it misses nothing,
// but also finds look-alikes within other instructions.
//
//===----------------------------------------------------------------------===//

#include "X86.h"

#include "llvm/Support/Endian.h"

#include <array>
#include <bit>

namespace zbrs {
namespace {

using ByteLanes = uint8_t __attribute__((vector_size(16)));

/// Whether a 32-bit distance follows these two bytes, if they are a call or
/// jmp, a jcc, or a RIP-relative lea. Works on one pair, or on lanes of them.
template <typename T> auto leadsToDistance(T Before, T Last) {
  return ((Last & 0xfe) == 0xe8) |
         ((Before == 0x0f) & ((Last & 0xf0) == 0x80)) |
         ((Before == 0x8d) & ((Last & 0xc7) == 0x05));
}

bool isShortJump(uint8_t Opcode) {
  return (Opcode == 0xeb) + ((Opcode & 0xf0) == 0x70);
}

ByteLanes loadLanes(const uint8_t *From) {
  ByteLanes Lanes;
  std::memcpy(&Lanes, From, sizeof(Lanes));
  return Lanes;
}

/// These can leave \p Code only from near its ends.
void guessShortJumps(Bytes Code, uint64_t Address,
                     std::vector<uint64_t> &Targets) {
  constexpr size_t Reach = Decoder::NearReach;
  for (size_t At = 0; At + 2 <= Code.size(); ++At) {
    if (At == Reach && Code.size() > 2 * Reach)
      At = Code.size() - Reach;
    // One test that is seldom true costs less than two that often are.
    uint64_t Offset = At + 2 + int8_t(Code[At + 1]);
    if (Offset * isShortJump(Code[At]) >= Code.size())
      Targets.push_back(Address + Offset);
  }
}

} // namespace

void X86Machine::guessReferences(Bytes Code, uint64_t Address, bool WantsNear,
                                 std::vector<uint64_t> &Targets) const {
  if (WantsNear)
    guessShortJumps(Code, Address, Targets);
  auto AddIfOutside = [&](uint64_t Offset) {
    if (Offset >= Code.size())
      Targets.push_back(Address + Offset);
  };
  constexpr size_t WideSize = 1 + sizeof(int32_t);
  auto AddWide = [&](size_t At) {
    AddIfOutside(At + WideSize +
                 int32_t(llvm::support::endian::read32le(&Code[At + 1])));
  };
  auto TryWide = [&](size_t At) {
    if (At + WideSize <= Code.size() &&
        leadsToDistance<uint8_t>(At ? Code[At - 1] : 0, Code[At]))
      AddWide(At);
  };

  TryWide(0);
  size_t At = 1;
  while (At + sizeof(ByteLanes) + WideSize <= Code.size()) {
    // Byte N of word W gives bit 8N + W. Gathering eight words before looking
    // at any saves mispredictions.
    size_t Start = At;
    uint64_t Hits = 0;
    for (unsigned Word = 0;
         Word < 8 && At + sizeof(ByteLanes) + WideSize <= Code.size();
         Word += 2, At += sizeof(ByteLanes)) {
      auto Halves = std::bit_cast<std::array<uint64_t, 2>>(
          leadsToDistance(loadLanes(&Code[At - 1]), loadLanes(&Code[At])));
      constexpr uint64_t LowBits = 0x0101010101010101;
      Hits |= ((Halves[0] & LowBits) | (Halves[1] & LowBits << 1)) << Word;
    }
    for (; Hits; Hits &= Hits - 1) {
      unsigned Bit = std::countr_zero(Hits);
      AddWide(Start + Bit / 8 + Bit % 8 * 8);
    }
  }
  for (; At < Code.size(); ++At)
    TryWide(At);
}

} // namespace zbrs
