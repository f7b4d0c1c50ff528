//===- Lanes.cpp - Integer arithmetic on each lane of a vector ------------===//

#include "Vectors.h"

namespace zbrs::x86 {
namespace {

template <typename T, auto Combine>
bool combineLanes(RegisterFile &M, const Operation &Op) {
  Lanes<T> A = getVector<T>(M, Op, 1), B = getVector<T>(M, Op, 2);
  return setLanes<T>(M, Op, [&](unsigned I) { return Combine(A[I], B[I]); });
}

constexpr auto OnlySecond = [](auto A, auto B) { return ~A & B; };
constexpr auto Equal = [](auto A, auto B) { return A == B ? -1 : 0; };
constexpr auto Greater = [](auto A, auto B) { return A > B ? -1 : 0; };
constexpr auto Most = [](auto A, auto B) { return std::max(A, B); };
constexpr auto MinusOrZero = [](auto A, auto B) { return A > B ? A - B : 0; };
constexpr auto LowProduct = [](uint32_t A, uint32_t B) {
  return uint64_t(A) * B;
};

/// \p T is signed to shift the sign in.
template <typename T, bool IsLeft>
bool shiftLanes(RegisterFile &M, const Operation &Op) {
  Lanes<T> Source = getVector<T>(M, Op, 1);
  auto Count = M.get<uint64_t>(Op.Operands[2]);
  if (std::is_signed_v<T>)
    Count = std::min<uint64_t>(Count, BitsOf<T> - 1);
  return setLanes<T>(M, Op, [&](unsigned I) -> T {
    if (Count >= BitsOf<T>)
      return 0;
    return IsLeft ? Source[I] << Count : Source[I] >> Count;
  });
}

bool testVectors(RegisterFile &M, const Operation &Op) {
  Lanes<uint64_t> A = getVector<uint64_t>(M, Op, 0);
  Lanes<uint64_t> B = getVector<uint64_t>(M, Op, 1);
  uint64_t Common = 0, Rest = 0;
  for (unsigned I = 0; I < Op.Width / sizeof(uint64_t); ++I) {
    Common |= A[I] & B[I];
    Rest |= ~A[I] & B[I];
  }
  M.setFlags(flagIf(!Common, ZeroFlag) | flagIf(!Rest, CarryFlag));
  return true;
}

} // namespace

std::span<const VectorRule> laneRules() {
  constexpr unsigned Cancels = Merges | CancelsItself;
  static constexpr VectorRule Rules[] = {
      {"pand", combineLanes<uint64_t, Both>, Merges},
      {"andps", combineLanes<uint64_t, Both>, Merges},
      {"andpd", combineLanes<uint64_t, Both>, Merges},
      {"pandn", combineLanes<uint64_t, OnlySecond>, Merges},
      {"andnps", combineLanes<uint64_t, OnlySecond>, Merges},
      {"andnpd", combineLanes<uint64_t, OnlySecond>, Merges},
      {"por", combineLanes<uint64_t, Either>, Merges},
      {"orps", combineLanes<uint64_t, Either>, Merges},
      {"orpd", combineLanes<uint64_t, Either>, Merges},
      {"pxor", combineLanes<uint64_t, Differing>, Cancels},
      {"xorps", combineLanes<uint64_t, Differing>, Cancels},
      {"xorpd", combineLanes<uint64_t, Differing>, Cancels},
      {"paddb", combineLanes<uint8_t, Plus>, Merges},
      {"paddw", combineLanes<uint16_t, Plus>, Merges},
      {"paddd", combineLanes<uint32_t, Plus>, Merges},
      {"paddq", combineLanes<uint64_t, Plus>, Merges},
      {"psubb", combineLanes<uint8_t, Minus>, Merges},
      {"psubw", combineLanes<uint16_t, Minus>, Merges},
      {"psubd", combineLanes<uint32_t, Minus>, Merges},
      {"psubq", combineLanes<uint64_t, Minus>, Merges},
      {"psubusb", combineLanes<uint8_t, MinusOrZero>, Merges},
      {"psubusw", combineLanes<uint16_t, MinusOrZero>, Merges},
      {"pmullw", combineLanes<uint16_t, LowProduct>, Merges},
      {"pmulld", combineLanes<uint32_t, LowProduct>, Merges},
      {"pmuludq", combineLanes<uint64_t, LowProduct>, Merges},
      {"pcmpeqb", combineLanes<uint8_t, Equal>, Cancels},
      {"pcmpeqw", combineLanes<uint16_t, Equal>, Cancels},
      {"pcmpeqd", combineLanes<uint32_t, Equal>, Cancels},
      {"pcmpeqq", combineLanes<uint64_t, Equal>, Cancels},
      {"pcmpgtb", combineLanes<int8_t, Greater>, Merges},
      {"pcmpgtw", combineLanes<int16_t, Greater>, Merges},
      {"pcmpgtd", combineLanes<int32_t, Greater>, Merges},
      {"pcmpgtq", combineLanes<int64_t, Greater>, Merges},
      {"pminub", combineLanes<uint8_t, Least>, Merges},
      {"pminud", combineLanes<uint32_t, Least>, Merges},
      {"pminsw", combineLanes<int16_t, Least>, Merges},
      {"pminsd", combineLanes<int32_t, Least>, Merges},
      {"pmaxub", combineLanes<uint8_t, Most>, Merges},
      {"pmaxud", combineLanes<uint32_t, Most>, Merges},
      {"pmaxsw", combineLanes<int16_t, Most>, Merges},
      {"pmaxsd", combineLanes<int32_t, Most>, Merges},
      {"psllw", shiftLanes<uint16_t, true>, Merges},
      {"pslld", shiftLanes<uint32_t, true>, Merges},
      {"psllq", shiftLanes<uint64_t, true>, Merges},
      {"psrlw", shiftLanes<uint16_t, false>, Merges},
      {"psrld", shiftLanes<uint32_t, false>, Merges},
      {"psrlq", shiftLanes<uint64_t, false>, Merges},
      {"psraw", shiftLanes<int16_t, false>, Merges},
      {"psrad", shiftLanes<int32_t, false>, Merges},
      {"ptest", testVectors},
  };
  return Rules;
}

} // namespace zbrs::x86
