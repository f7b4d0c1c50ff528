//===- Digits.h - Numbers in text, where there are millions ---------------===//

#ifndef ZBRS_SUPPORT_DIGITS_H
#define ZBRS_SUPPORT_DIGITS_H

#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace zbrs {

/// Takes a number with no sign or prefix off the front of \p Text. Returns
/// false, and takes nothing, if there is none or it needs over 64 bits.
template <unsigned Base>
[[gnu::always_inline]] inline bool consumeDigits(StringRef &Text,
                                                 uint64_t &Value) {
  static_assert(Base == 10 || Base == 16);
  const char *Begin = Text.begin(), *End = Text.end(), *At = Begin;
  uint64_t Sum = 0;
  for (; At != End; ++At) {
    unsigned Digit =
        Base == 10 ? unsigned(*At - '0') : llvm::hexDigitValue(*At);
    if (Digit >= Base)
      break;
    Sum = Sum * Base + Digit;
  }
  // from_chars() is slow, and only a long number needs its overflow check.
  constexpr ptrdiff_t SafeDigits = 16;
  if (uint64_t Checked;
      At == Begin ||
      (At - Begin > SafeDigits &&
       std::from_chars(Begin, At, Checked, Base).ec != std::errc()))
    return false;
  Value = Sum;
  Text = StringRef(At, End - At);
  return true;
}

/// As StringRef::consume_front(), which calls memcmp() even for one letter.
inline bool consumeLetter(StringRef &Text, char Letter) {
  if (Text.empty() || Text.front() != Letter)
    return false;
  Text = StringRef(Text.data() + 1, Text.size() - 1);
  return true;
}

} // namespace zbrs

#endif // ZBRS_SUPPORT_DIGITS_H
