//===- Strings.cpp - Block copies and fills -------------------------------===//

#include "../Engine/Memory.h"
#include "../Semantics.h"

namespace zbrs::x86 {

/// A longer operation costs more than the branches after it are worth.
static constexpr uint64_t MaxStringBytes = 64 << 10;

/// Variant is set if the instruction repeats.
template <typename T, bool Copies>
static bool moveString(RegisterFile &M, const Operation &Op) {
  auto &Gprs = M.Cpu.Gprs;
  uint64_t Count = Op.Variant ? Gprs[Rcx] : 1;
  if (M.Cpu.Flags & DirectionFlag || Count > MaxStringBytes / sizeof(T))
    return false;

  // A copy to just above its source reads what it has written.
  bool Overlaps = Copies && Gprs[Rdi] - Gprs[Rsi] < Memory::MaxAccess;
  uint64_t Step = Overlaps ? sizeof(T) : Memory::MaxAccess;
  for (size_t I = 0; !Copies && I < Step; I += sizeof(T))
    std::memcpy(&M.Operand[I], &Gprs[Rax], sizeof(T));
  for (uint64_t Left = Count * sizeof(T); Left;) {
    unsigned Size = std::min(Left, Step);
    Memory::Load Source = Copies
                              ? M.Data->load(Gprs[Rsi], Size, M.Operand.data())
                              : Memory::Load::Known;
    bool IsKnown = Source == Memory::Load::Known;
    if (Source == Memory::Load::Inaccessible ||
        !M.Data->store(Gprs[Rdi], Size, IsKnown ? M.Operand.data() : nullptr))
      return false;
    Gprs[Rsi] += Copies ? Size : 0;
    Gprs[Rdi] += Size;
    Left -= Size;
  }
  if (Op.Variant)
    Gprs[Rcx] = 0;
  return true;
}

std::span<const IntegerRule> stringRules() {
  // These two stand for all four sizes.
  static constexpr IntegerRule Rules[] = {
      {"movsb", ZBRS_ALL_SIZES(moveString, true), Vital},
      {"stosb", ZBRS_ALL_SIZES(moveString, false), Vital},
  };
  return Rules;
}

} // namespace zbrs::x86
