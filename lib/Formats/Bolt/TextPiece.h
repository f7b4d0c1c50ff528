//===- TextPiece.h - Format a large text on several threads ---------------===//

#ifndef ZBRS_LIB_FORMATS_BOLT_TEXTPIECE_H
#define ZBRS_LIB_FORMATS_BOLT_TEXTPIECE_H

#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallString.h"

#include <charconv>

namespace zbrs {

/// Text in memory, without the cost of raw_ostream's general formatting.
class TextPiece : public llvm::SmallString<0> {
public:
  TextPiece &operator<<(StringRef Text) {
    append(Text);
    return *this;
  }
  TextPiece &operator<<(char Letter) {
    push_back(Letter);
    return *this;
  }
  TextPiece &hex(uint64_t Value) { return number(Value, 16); }
  /// BOLT reads counts as signed (DataReader::parseNumberField).
  TextPiece &count(uint64_t Value) {
    return number(std::min<uint64_t>(Value, INT64_MAX), 10);
  }

private:
  [[gnu::always_inline]] TextPiece &number(uint64_t Value, int Base) {
    constexpr size_t MaxDigits = 20;
    resize_for_overwrite(size() + MaxDigits);
    truncate(std::to_chars(end() - MaxDigits, end(), Value, Base).ptr -
             begin());
    return *this;
  }
};

/// Writes what \p Format makes of each index below \p Count, in order. A thread
/// takes \p PieceSize of them at a time.
void writeInPieces(raw_ostream &OS, size_t Count, size_t PieceSize,
                   llvm::function_ref<void(size_t, TextPiece &)> Format);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_BOLT_TEXTPIECE_H
