//===- Shuffles.cpp - Rearrangements of the lanes of vectors --------------===//

#include "Vectors.h"

#include <algorithm>
#include <limits>

namespace zbrs::x86 {
namespace {

/// The first lane of the 128-bit half that holds lane \p I.
template <typename T> unsigned halfOf(unsigned I) {
  return I - I % HalfSize<T>;
}

/// The two bits of the immediate that go with lane \p I.
unsigned selector(const Operation &Op, unsigned I) {
  return Op.Immediate >> 2 * (I % 4) & 3;
}

template <typename T, bool IsHigh>
bool interleave(RegisterFile &M, const Operation &Op) {
  std::array Sources{getVector<T>(M, Op, 1), getVector<T>(M, Op, 2)};
  return setLanes<T>(M, Op, [&](unsigned I) {
    return Sources[I % 2]
                  [halfOf<T>(I) + (IsHigh * HalfSize<T> + I % HalfSize<T>) / 2];
  });
}

/// Shuffles within each group of four lanes that \p Groups has a bit for.
template <typename T, unsigned Groups>
bool shuffleFours(RegisterFile &M, const Operation &Op) {
  Lanes<T> Source = getVector<T>(M, Op, 1);
  return setLanes<T>(M, Op, [&](unsigned I) {
    return Source[Groups >> I / 4 & 1 ? I - I % 4 + selector(Op, I) : I];
  });
}

bool shuffleSingles(RegisterFile &M, const Operation &Op) {
  using T = uint32_t;
  std::array Sources{getVector<T>(M, Op, 1), getVector<T>(M, Op, 2)};
  return setLanes<T>(M, Op, [&](unsigned I) {
    return Sources[I / 2 % 2][halfOf<T>(I) + selector(Op, I)];
  });
}

bool shuffleDoubles(RegisterFile &M, const Operation &Op) {
  using T = uint64_t;
  std::array Sources{getVector<T>(M, Op, 1), getVector<T>(M, Op, 2)};
  return setLanes<T>(M, Op, [&](unsigned I) {
    return Sources[I % 2][halfOf<T>(I) + (Op.Immediate >> I & 1)];
  });
}

bool shuffleBytes(RegisterFile &M, const Operation &Op) {
  using T = uint8_t;
  auto Source = getVector<T>(M, Op, 1), Picks = getVector<T>(M, Op, 2);
  return setLanes<T>(M, Op, [&](unsigned I) {
    return isNegative(Picks[I]) ? 0 : Source[halfOf<T>(I) + Picks[I] % 16];
  });
}

bool duplicateEven(RegisterFile &M, const Operation &Op) {
  Lanes<uint64_t> Source = getVector<uint64_t>(M, Op, 1);
  return setLanes<uint64_t>(M, Op, [&](unsigned I) { return Source[I & 2]; });
}

template <int Direction> bool shiftBytes(RegisterFile &M, const Operation &Op) {
  auto Source = getVector<uint8_t>(M, Op, 1);
  return setLanes<uint8_t>(M, Op, [&](unsigned I) {
    uint64_t From = I % 16 + Direction * Op.Immediate;
    return From < 16 ? Source[halfOf<uint8_t>(I) + From] : 0;
  });
}

bool alignBytes(RegisterFile &M, const Operation &Op) {
  using T = uint8_t;
  std::array Sources{getVector<T>(M, Op, 2), getVector<T>(M, Op, 1)};
  return setLanes<T>(M, Op, [&](unsigned I) {
    uint64_t From = I % 16 + Op.Immediate;
    return From < 32 ? Sources[From / 16][halfOf<T>(I) + From % 16] : 0;
  });
}

template <typename T> bool blend(RegisterFile &M, const Operation &Op) {
  std::array Sources{getVector<T>(M, Op, 1), getVector<T>(M, Op, 2)};
  return setLanes<T>(
      M, Op, [&](unsigned I) { return Sources[Op.Immediate >> I % 8 & 1][I]; });
}

/// The immediate names the mask. SSE has none, and always uses xmm0.
template <typename T> bool blendByMask(RegisterFile &M, const Operation &Op) {
  std::array Sources{getVector<T>(M, Op, 1), getVector<T>(M, Op, 2)};
  auto Mask = M.get<Lanes<T>>(vectorSlot(Op.Immediate >> 4));
  return setLanes<T>(
      M, Op, [&](unsigned I) { return Sources[isNegative(Mask[I])][I]; });
}

bool permuteSingles(RegisterFile &M, const Operation &Op) {
  using T = uint32_t;
  Lanes<T> Picks = getVector<T>(M, Op, 1), Source = getVector<T>(M, Op, 2);
  return setLanes<T>(M, Op, [&](unsigned I) { return Source[Picks[I] % 8]; });
}

bool permuteHalves(RegisterFile &M, const Operation &Op) {
  using T = __uint128_t;
  std::array Sources{getVector<T>(M, Op, 1), getVector<T>(M, Op, 2)};
  return setLanes<T>(M, Op, [&](unsigned I) {
    unsigned Pick = Op.Immediate >> 4 * I;
    return Pick & 8 ? 0 : Sources[Pick / 2 % 2][Pick % 2];
  });
}

template <typename From, typename To>
bool pack(RegisterFile &M, const Operation &Op) {
  std::array Sources{getVector<From>(M, Op, 1), getVector<From>(M, Op, 2)};
  constexpr unsigned Size = HalfSize<From>;
  return setLanes<To>(M, Op, [&](unsigned I) {
    return std::clamp<From>(Sources[I / Size % 2][halfOf<To>(I) / 2 + I % Size],
                            std::numeric_limits<To>::min(),
                            std::numeric_limits<To>::max());
  });
}

} // namespace

std::span<const VectorRule> shuffleRules() {
  static constexpr VectorRule Rules[] = {
      {"punpcklbw", interleave<uint8_t, false>, Merges},
      {"punpcklwd", interleave<uint16_t, false>, Merges},
      {"punpckldq", interleave<uint32_t, false>, Merges},
      {"punpcklqdq", interleave<uint64_t, false>, Merges},
      {"unpcklps", interleave<uint32_t, false>, Merges},
      {"unpcklpd", interleave<uint64_t, false>, Merges},
      {"punpckhbw", interleave<uint8_t, true>, Merges},
      {"punpckhwd", interleave<uint16_t, true>, Merges},
      {"punpckhdq", interleave<uint32_t, true>, Merges},
      {"punpckhqdq", interleave<uint64_t, true>, Merges},
      {"unpckhps", interleave<uint32_t, true>, Merges},
      {"unpckhpd", interleave<uint64_t, true>, Merges},
      {"pshufd", shuffleFours<uint32_t, 0b11>},
      {"pshuflw", shuffleFours<uint16_t, 0b0101>},
      {"pshufhw", shuffleFours<uint16_t, 0b1010>},
      {"permq", shuffleFours<uint64_t, 0b1>},
      {"permpd", shuffleFours<uint64_t, 0b1>},
      {"permd", permuteSingles},
      {"perm2i128", permuteHalves},
      {"perm2f128", permuteHalves},
      {"shufps", shuffleSingles, Merges},
      {"shufpd", shuffleDoubles, Merges},
      {"pshufb", shuffleBytes, Merges},
      {"movddup", duplicateEven},
      {"pslldq", shiftBytes<-1>, Merges},
      {"psrldq", shiftBytes<1>, Merges},
      {"palignr", alignBytes, Merges},
      {"pblendw", blend<uint16_t>, Merges},
      {"pblendd", blend<uint32_t>, Merges},
      {"blendps", blend<uint32_t>, Merges},
      {"blendpd", blend<uint64_t>, Merges},
      {"pblendvb", blendByMask<uint8_t>, Merges},
      {"blendvps", blendByMask<uint32_t>, Merges},
      {"blendvpd", blendByMask<uint64_t>, Merges},
      {"packsswb", pack<int16_t, int8_t>, Merges},
      {"packuswb", pack<int16_t, uint8_t>, Merges},
      {"packssdw", pack<int32_t, int16_t>, Merges},
      {"packusdw", pack<int32_t, uint16_t>, Merges},
  };
  return Rules;
}

} // namespace zbrs::x86
