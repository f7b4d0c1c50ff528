//===- LineReader.h - Stream the lines of a text input --------------------===//
//
// Text reads the same however it was saved: a UTF-8 byte-order mark and the CR
// of a CRLF are dropped, and the last line needs no newline. Memory does not
// grow with the input.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_LINEREADER_H
#define ZBRS_SUPPORT_LINEREADER_H

#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/LLVM.h"

#include <optional>
#include <utility>
#include <vector>

namespace zbrs {

class LineReader {
public:
  /// A longer line is an error.
  static constexpr size_t MaxLineSize = 64 << 20;

  /// "-" is standard input. Errors leave it to the caller to name \p Path.
  static Expected<LineReader> open(StringRef Path);

  /// Reads \p Start, which the caller has already taken from \p File, and then
  /// the rest of \p File, if that is open.
  explicit LineReader(FileDescriptor File, Bytes Start = {});

  /// Returns the next line, which may be blank, or nothing at the end. The text
  /// is valid until the next call.
  Expected<std::optional<StringRef>> next() {
    StringRef Unread(Buffer.data() + Begin, End - Begin);
    size_t Size = Unread.find('\n');
    if (Size > MaxLineSize || !LineNumber) [[unlikely]]
      return readLine();
    ++LineNumber;
    LineBegin = std::exchange(Begin, Begin + Size + 1);
    return Unread.take_front(Size - (Size && Unread[Size - 1] == '\r'));
  }

  /// Makes next() return once more the line that it has just returned.
  void putBack() {
    Begin = LineBegin;
    --LineNumber;
  }

  /// The number of the line that next() last returned, counting from 1.
  uint64_t lineNumber() const { return LineNumber; }

  /// Returns the error "line <lineNumber()>: <Message>".
  Error failAtLine(const Twine &Message, const Twine &Note = "") const;

private:
  Error refill();
  /// All that next() does, also in the rare cases.
  Expected<std::optional<StringRef>> readLine();

  FileDescriptor File;
  std::vector<char> Buffer;
  size_t Begin = 0; ///< Of the unread part of Buffer.
  size_t End = 0;
  size_t LineBegin = 0;
  uint64_t LineNumber = 0;
  bool IsDrained = false;
};

} // namespace zbrs

#endif // ZBRS_SUPPORT_LINEREADER_H
