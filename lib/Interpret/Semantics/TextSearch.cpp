//===- TextSearch.cpp - SSE4.2's comparison of strings --------------------===//
//
// glibc's strspn and strcspn use it even where there is AVX2, as does GCC.
//
//===----------------------------------------------------------------------===//

#include "Vectors.h"

#include <algorithm>

namespace zbrs::x86 {
namespace {

/// Bits 2 and 3 of the immediate.
enum Aggregation { AnyOf, InRanges, EqualEach, Substring };

/// The lanes before the first zero, or else as many as \p Counter says.
template <typename T, bool IsCounted>
std::span<const T> textOf(RegisterFile &M, const Operation &Op,
                          const Lanes<T> &Source, Gpr Counter) {
  auto Begin = Source.begin();
  if (!IsCounted)
    return {Begin, std::find(Begin, Begin + HalfSize<T>, 0)};
  constexpr int64_t Size = HalfSize<T>;
  int64_t Count = Op.Variant ? M.get<int64_t>(gprSlot(Counter))
                             : M.get<int32_t>(gprSlot(Counter));
  return {Begin, Begin + std::abs(std::clamp(Count, -Size, Size))};
}

template <typename T>
bool matchesAt(Aggregation How, std::span<const T> Pattern,
               std::span<const T> Text, size_t At) {
  bool IsInText = At < Text.size();
  switch (How) {
  case AnyOf:
    return IsInText && std::ranges::count(Pattern, Text[At]);
  case InRanges:
    for (size_t I = 1; IsInText && I < Pattern.size(); I += 2)
      if (Pattern[I - 1] <= Text[At] && Text[At] <= Pattern[I])
        return true;
    return false;
  case EqualEach:
    return At < Pattern.size() ? IsInText && Pattern[At] == Text[At]
                               : !IsInText;
  case Substring:
    break;
  }
  // A match may run off the end of the register, but not of the text.
  for (size_t I = 0; I < Pattern.size() && At + I < HalfSize<T>; ++I)
    if (At + I >= Text.size() || Pattern[I] != Text[At + I])
      return false;
  return true;
}

template <typename T, bool IsCounted>
bool searchLanes(RegisterFile &M, const Operation &Op) {
  constexpr unsigned Size = HalfSize<T>;
  Lanes<T> First = getVector<T>(M, Op, 0), Second = getVector<T>(M, Op, 1);
  std::span Pattern = textOf<T, IsCounted>(M, Op, First, Rax);
  std::span Text = textOf<T, IsCounted>(M, Op, Second, Rdx);
  bool Negates = Op.Immediate & 0x10, OnlyInText = Op.Immediate & 0x20;
  unsigned Matches = 0;
  for (unsigned At = 0; At < Size; ++At)
    if (matchesAt(Aggregation(Op.Immediate >> 2 & 3), Pattern, Text, At) !=
        (Negates && (!OnlyInText || At < Text.size())))
      Matches |= 1 << At;

  bool WantsLast = Op.Immediate & 0x40;
  M.Cpu.Gprs[Rcx] = !Matches    ? Size
                    : WantsLast ? std::bit_width(Matches) - 1
                                : std::countr_zero(Matches);
  M.setFlags(flagIf(Matches, CarryFlag) | flagIf(Matches & 1, OverflowFlag) |
             flagIf(Text.size() < Size, ZeroFlag) |
             flagIf(Pattern.size() < Size, SignFlag));
  return true;
}

template <bool IsCounted>
bool searchText(RegisterFile &M, const Operation &Op) {
  static constexpr Handler ByFormat[] = {
      searchLanes<uint8_t, IsCounted>, searchLanes<uint16_t, IsCounted>,
      searchLanes<int8_t, IsCounted>, searchLanes<int16_t, IsCounted>};
  return ByFormat[Op.Immediate & 3](M, Op);
}

} // namespace

std::span<const VectorRule> textSearchRules() {
  static constexpr VectorRule Rules[] = {{"pcmpistri", searchText<false>},
                                         {"pcmpestri", searchText<true>}};
  return Rules;
}

} // namespace zbrs::x86
