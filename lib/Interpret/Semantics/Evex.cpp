//===- Evex.cpp - The AVX-512 of string functions -------------------------===//
//
// Operation::Variant is the number of the mask register, where 0 is no mask,
// with ZeroesMasked added if the lanes that it leaves out are cleared.
//
//===----------------------------------------------------------------------===//

#include "Vectors.h"

namespace zbrs::x86 {
namespace {

template <typename T>
using WideLanes = std::array<T, sizeof(Vector) / sizeof(T)>;

template <typename T>
WideLanes<T> getWide(RegisterFile &M, const Operation &Op, unsigned Operand) {
  return M.get<WideLanes<T>>(Op.Operands[Operand]);
}

uint64_t activeLanes(RegisterFile &M, const Operation &Op) {
  unsigned Mask = Op.Variant & ~ZeroesMasked;
  return Mask ? M.Cpu.Masks[Mask] : UINT64_MAX;
}

/// A masked store has loaded its destination, so it is written back whole.
template <typename T>
bool setMasked(RegisterFile &M, const Operation &Op, auto Lane) {
  WideLanes<T> Old = getWide<T>(M, Op, 0), New{};
  uint64_t Active = activeLanes(M, Op);
  for (unsigned I = 0; I < Op.Width / sizeof(T); ++I)
    if (Active >> I & 1)
      New[I] = Lane(I);
    else if (!(Op.Variant & ZeroesMasked))
      New[I] = Old[I];
  M.set(Op.Operands[0], New);
  return true;
}

template <typename T> bool moveWide(RegisterFile &M, const Operation &Op) {
  WideLanes<T> Source = getWide<T>(M, Op, 1);
  return setMasked<T>(M, Op, [&](unsigned I) { return Source[I]; });
}

template <typename T> bool moveLow(RegisterFile &M, const Operation &Op) {
  T Value = M.get<T>(Op.Operands[1]);
  if (writesGpr(Op))
    M.set(Op.Operands[0], Value);
  else
    M.set(Op.Operands[0], WideLanes<T>{Value});
  return true;
}

template <typename T> bool broadcastWide(RegisterFile &M, const Operation &Op) {
  T Value = M.get<T>(Op.Operands[1]);
  return setMasked<T>(M, Op, [&](unsigned) { return Value; });
}

template <typename T, auto Combine>
bool combineWide(RegisterFile &M, const Operation &Op) {
  WideLanes<T> A = getWide<T>(M, Op, 1), B = getWide<T>(M, Op, 2);
  return setMasked<T>(M, Op, [&](unsigned I) { return Combine(A[I], B[I]); });
}

/// The immediate is a truth table of the three operands.
template <typename T> bool lookUpBits(RegisterFile &M, const Operation &Op) {
  WideLanes<T> A = getWide<T>(M, Op, 0), B = getWide<T>(M, Op, 1),
               C = getWide<T>(M, Op, 2);
  return setMasked<T>(M, Op, [&](unsigned I) {
    T Result = 0;
    for (unsigned Row = 0; Row < 8; ++Row)
      if (Op.Immediate >> Row & 1)
        Result |= (Row & 4 ? A[I] : ~A[I]) & (Row & 2 ? B[I] : ~B[I]) &
                  (Row & 1 ? C[I] : ~C[I]);
    return Result;
  });
}

/// \p Holds takes two lanes and the immediate.
template <typename T, auto Holds>
bool compareWide(RegisterFile &M, const Operation &Op) {
  WideLanes<T> A = getWide<T>(M, Op, 1), B = getWide<T>(M, Op, 2);
  uint64_t Result = 0;
  for (unsigned I = 0; I < Op.Width / sizeof(T); ++I)
    Result |= uint64_t(Holds(A[I], B[I], Op.Immediate)) << I;
  M.set(Op.Operands[0], Result & activeLanes(M, Op));
  return true;
}

constexpr auto AreEqual = [](auto A, auto B, int) { return A == B; };
constexpr auto ShareBits = [](auto A, auto B, int) { return (A & B) != 0; };
constexpr auto ShareNoBits = [](auto A, auto B, int) { return (A & B) == 0; };
/// The predicates are eq, lt, le and false, and then their opposites.
constexpr auto MeetPredicate = [](auto A, auto B, int Predicate) {
  return std::array{A == B, A < B, A <= B, false}[Predicate & 3] !=
         bool(Predicate & 4);
};

/// A store takes only as many bytes as it needs.
template <typename T> bool moveMask(RegisterFile &M, const Operation &Op) {
  M.set<uint64_t>(Op.Operands[0], M.get<T>(Op.Operands[1]));
  return true;
}

template <typename T, auto Combine>
bool combineMasks(RegisterFile &M, const Operation &Op) {
  M.set<uint64_t>(Op.Operands[0], T(Combine(M.get<T>(Op.Operands[1]),
                                            M.get<T>(Op.Operands[2]))));
  return true;
}

template <typename Half> bool joinMasks(RegisterFile &M, const Operation &Op) {
  M.set(Op.Operands[0], uint64_t(M.get<Half>(Op.Operands[1])) << BitsOf<Half> |
                            M.get<Half>(Op.Operands[2]));
  return true;
}

template <typename T> bool testUnion(RegisterFile &M, const Operation &Op) {
  T Union = M.get<T>(Op.Operands[0]) | M.get<T>(Op.Operands[1]);
  M.setFlags(flagIf(!Union, ZeroFlag) | flagIf(!T(~Union), CarryFlag));
  return true;
}

template <typename T> bool testMasks(RegisterFile &M, const Operation &Op) {
  T A = M.get<T>(Op.Operands[0]), B = M.get<T>(Op.Operands[1]);
  M.setFlags(flagIf(!(A & B), ZeroFlag) | flagIf(!T(~A & B), CarryFlag));
  return true;
}

constexpr auto Agreeing = [](auto A, auto B) { return ~(A ^ B); };

} // namespace

std::span<const VectorRule> evexRules() {
  static constexpr VectorRule Rules[] = {
      {"movdqu8", moveWide<uint8_t>},
      {"movdqu16", moveWide<uint16_t>},
      {"movdqu32", moveWide<uint32_t>},
      {"movdqu64", moveWide<uint64_t>},
      {"movdqa32", moveWide<uint32_t>},
      {"movdqa64", moveWide<uint64_t>},
      {"movups", moveWide<uint32_t>},
      {"movaps", moveWide<uint32_t>},
      {"movntdq", moveWide<uint64_t>},
      {"movd", moveLow<uint32_t>},
      {"movq", moveLow<uint64_t>},
      {"pbroadcastb", broadcastWide<uint8_t>},
      {"pbroadcastw", broadcastWide<uint16_t>},
      {"pbroadcastd", broadcastWide<uint32_t>},
      {"pbroadcastq", broadcastWide<uint64_t>},
      {"broadcastss", broadcastWide<uint32_t>},
      {"paddb", combineWide<uint8_t, Plus>},
      {"psubb", combineWide<uint8_t, Minus>},
      {"pminub", combineWide<uint8_t, Least>},
      {"pminud", combineWide<uint32_t, Least>},
      {"pandd", combineWide<uint32_t, Both>},
      {"pandq", combineWide<uint64_t, Both>},
      {"pord", combineWide<uint32_t, Either>},
      {"porq", combineWide<uint64_t, Either>},
      {"pxord", combineWide<uint32_t, Differing>},
      {"pxorq", combineWide<uint64_t, Differing>},
      {"pternlogd", lookUpBits<uint32_t>},
      {"pternlogq", lookUpBits<uint64_t>},
      {"pcmpeqb", compareWide<uint8_t, AreEqual>},
      {"pcmpeqd", compareWide<uint32_t, AreEqual>},
      {"pcmpb", compareWide<int8_t, MeetPredicate>},
      {"pcmpub", compareWide<uint8_t, MeetPredicate>},
      {"pcmpd", compareWide<int32_t, MeetPredicate>},
      {"pcmpud", compareWide<uint32_t, MeetPredicate>},
      {"ptestmb", compareWide<uint8_t, ShareBits>},
      {"ptestmd", compareWide<uint32_t, ShareBits>},
      {"ptestnmb", compareWide<uint8_t, ShareNoBits>},
      {"ptestnmd", compareWide<uint32_t, ShareNoBits>},
  };
  return Rules;
}

std::span<const VectorRule> maskRules() {
  static constexpr VectorRule Rules[] = {
      {"kmovb", moveMask<uint8_t>},
      {"kmovw", moveMask<uint16_t>},
      {"kmovd", moveMask<uint32_t>},
      {"kmovq", moveMask<uint64_t>},
      {"kandd", combineMasks<uint32_t, Both>},
      {"kandq", combineMasks<uint64_t, Both>},
      {"kord", combineMasks<uint32_t, Either>},
      {"korq", combineMasks<uint64_t, Either>},
      {"kxord", combineMasks<uint32_t, Differing>},
      {"kxorq", combineMasks<uint64_t, Differing>},
      {"kxnord", combineMasks<uint32_t, Agreeing>},
      {"kxnorq", combineMasks<uint64_t, Agreeing>},
      {"kunpckbw", joinMasks<uint8_t>},
      {"kunpckwd", joinMasks<uint16_t>},
      {"kunpckdq", joinMasks<uint32_t>},
      {"kortestb", testUnion<uint8_t>},
      {"kortestw", testUnion<uint16_t>},
      {"kortestd", testUnion<uint32_t>},
      {"kortestq", testUnion<uint64_t>},
      {"ktestb", testMasks<uint8_t>},
      {"ktestw", testMasks<uint16_t>},
      {"ktestd", testMasks<uint32_t>},
      {"ktestq", testMasks<uint64_t>},
  };
  return Rules;
}

} // namespace zbrs::x86
