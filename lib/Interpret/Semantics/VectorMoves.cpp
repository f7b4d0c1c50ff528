//===- VectorMoves.cpp - Copies to, from and between vectors --------------===//

#include "Vectors.h"

namespace zbrs::x86 {
namespace {

bool moveVector(RegisterFile &M, const Operation &Op) {
  return setVector(M, Op, getVector<uint8_t>(M, Op, 1));
}

template <typename T> bool moveLowLane(RegisterFile &M, const Operation &Op) {
  T Value = M.get<T>(Op.Operands[1]);
  if (!writesGpr(Op))
    return setVector(M, Op, Lanes<T>{Value});
  M.set(Op.Operands[0], Value);
  return true;
}

/// Puts lane \p From of the second source into lane \p To of the first. As a
/// store, it writes lane \p To.
template <typename T, unsigned To, unsigned From>
bool replaceLane(RegisterFile &M, const Operation &Op) {
  Lanes<T> Result = getVector<T>(M, Op, 1);
  if (Op.Stores)
    return setVector(M, Op, Lanes<T>{Result[To]});
  Result[To] = getVector<T>(M, Op, 2)[From];
  return setVector(M, Op, Result);
}

template <typename T> bool insertLane(RegisterFile &M, const Operation &Op) {
  Lanes<T> Result = getVector<T>(M, Op, 1);
  Result[Op.Immediate % HalfSize<T>] = M.get<T>(Op.Operands[2]);
  return setVector(M, Op, Result);
}

template <typename T> bool extractLane(RegisterFile &M, const Operation &Op) {
  M.set<uint64_t>(Op.Operands[0],
                  getVector<T>(M, Op, 1)[Op.Immediate % HalfSize<T>]);
  return true;
}

bool insertHalf(RegisterFile &M, const Operation &Op) {
  Lanes<__uint128_t> Result = getVector<__uint128_t>(M, Op, 1);
  Result[Op.Immediate & 1] = M.get<__uint128_t>(Op.Operands[2]);
  return setVector(M, Op, Result);
}

bool extractHalf(RegisterFile &M, const Operation &Op) {
  return setVector(
      M, Op,
      Lanes<__uint128_t>{getVector<__uint128_t>(M, Op, 1)[Op.Immediate & 1]});
}

template <typename T> bool broadcast(RegisterFile &M, const Operation &Op) {
  T Value = M.get<T>(Op.Operands[1]);
  return setLanes<T>(M, Op, [&](unsigned) { return Value; });
}

template <typename From, typename To>
bool extendLanes(RegisterFile &M, const Operation &Op) {
  Lanes<From> Source = getVector<From>(M, Op, 1);
  return setLanes<To>(M, Op, [&](unsigned I) { return To(Source[I]); });
}

template <typename T> bool gatherSigns(RegisterFile &M, const Operation &Op) {
  Lanes<T> Source = getVector<T>(M, Op, 1);
  uint32_t Signs = 0;
  for (unsigned I = 0; I < Op.Width / sizeof(T); ++I)
    Signs |= uint32_t(isNegative(Source[I])) << I;
  M.set(Op.Operands[0], Signs);
  return true;
}

bool clearHighHalves(RegisterFile &M, const Operation &) {
  for (Vector &Register : std::span(M.Cpu.Vectors).first(16))
    std::memset(&Register[16], 0, sizeof(Vector) - 16);
  return true;
}

} // namespace

std::span<const VectorRule> vectorMoveRules() {
  static constexpr VectorRule Rules[] = {
      {"movaps", moveVector},
      {"movapd", moveVector},
      {"movups", moveVector},
      {"movupd", moveVector},
      {"movdqa", moveVector},
      {"movdqu", moveVector},
      {"lddqu", moveVector},
      {"movntdq", moveVector},
      {"movntps", moveVector},
      {"movd", moveLowLane<uint32_t>},
      {"movq", moveLowLane<uint64_t>},
      // With a memory operand, these two are decoded as the two above.
      {"movss", replaceLane<uint32_t, 0, 0>, Merges},
      {"movsd", replaceLane<uint64_t, 0, 0>, Merges},
      {"movlps", replaceLane<uint64_t, 0, 0>, Merges},
      {"movlpd", replaceLane<uint64_t, 0, 0>, Merges},
      {"movhps", replaceLane<uint64_t, 1, 0>, Merges},
      {"movhpd", replaceLane<uint64_t, 1, 0>, Merges},
      {"movlhps", replaceLane<uint64_t, 1, 0>, Merges},
      {"movhlps", replaceLane<uint64_t, 0, 1>, Merges},
      {"pinsrb", insertLane<uint8_t>, Merges},
      {"pinsrw", insertLane<uint16_t>, Merges},
      {"pinsrd", insertLane<uint32_t>, Merges},
      {"pinsrq", insertLane<uint64_t>, Merges},
      {"pextrb", extractLane<uint8_t>},
      {"pextrw", extractLane<uint16_t>},
      {"pextrd", extractLane<uint32_t>},
      {"pextrq", extractLane<uint64_t>},
      {"inserti128", insertHalf},
      {"insertf128", insertHalf},
      {"extracti128", extractHalf},
      {"extractf128", extractHalf},
      {"pbroadcastb", broadcast<uint8_t>},
      {"pbroadcastw", broadcast<uint16_t>},
      {"pbroadcastd", broadcast<uint32_t>},
      {"pbroadcastq", broadcast<uint64_t>},
      {"broadcastss", broadcast<uint32_t>},
      {"broadcastsd", broadcast<uint64_t>},
      {"broadcasti128", broadcast<__uint128_t>},
      {"broadcastf128", broadcast<__uint128_t>},
      {"pmovzxbw", extendLanes<uint8_t, uint16_t>},
      {"pmovzxbd", extendLanes<uint8_t, uint32_t>},
      {"pmovzxwd", extendLanes<uint16_t, uint32_t>},
      {"pmovzxdq", extendLanes<uint32_t, uint64_t>},
      {"pmovzxbq", extendLanes<uint8_t, uint64_t>},
      {"pmovzxwq", extendLanes<uint16_t, uint64_t>},
      {"pmovsxbw", extendLanes<int8_t, int16_t>},
      {"pmovsxbd", extendLanes<int8_t, int32_t>},
      {"pmovsxwd", extendLanes<int16_t, int32_t>},
      {"pmovsxdq", extendLanes<int32_t, int64_t>},
      {"pmovmskb", gatherSigns<uint8_t>},
      {"movmskps", gatherSigns<uint32_t>},
      {"movmskpd", gatherSigns<uint64_t>},
      {"zeroupper", clearHighHalves},
  };
  return Rules;
}

} // namespace zbrs::x86
