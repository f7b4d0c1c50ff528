//===- ByteCursor.h - Bounds-checked reads of untrusted bytes -------------===//
//
// A read past the end gives zeros and leaves the cursor failed for good, so a
// parser reads a whole structure and checks once. Integers are little-endian,
// as on every supported host, and need no alignment.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_BYTECURSOR_H
#define ZBRS_SUPPORT_BYTECURSOR_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LEB128.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace zbrs {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::span<const uint8_t>;

inline llvm::StringRef asText(Bytes Data) {
  return {reinterpret_cast<const char *>(Data.data()), Data.size()};
}

inline Bytes asBytes(llvm::StringRef Text) {
  return {Text.bytes_begin(), Text.size()};
}

class ByteCursor {
public:
  explicit ByteCursor(Bytes Data) : Rest(Data) {}

  /// Returns the next \p Count items of \p ItemSize bytes each.
  Bytes take(uint64_t Count, uint64_t ItemSize = 1) {
    uint64_t Size;
    if (__builtin_mul_overflow(Count, ItemSize, &Size) || Size > Rest.size()) {
      Failed = true;
      Rest = {};
      return {};
    }
    Bytes Taken = Rest.first(Size);
    Rest = Rest.subspan(Size);
    return Taken;
  }

  void skip(uint64_t Count, uint64_t ItemSize = 1) { take(Count, ItemSize); }

  template <typename T> T read() {
    static_assert(std::is_trivially_copyable_v<T>);
    T Value{};
    if (Bytes Field = take(sizeof(T)); !Field.empty())
      std::memcpy(&Value, Field.data(), sizeof(T));
    return Value;
  }

  uint64_t readULEB() { return readLEB(llvm::decodeULEB128); }
  int64_t readSLEB() { return readLEB(llvm::decodeSLEB128); }

  /// Returns the text in a field of \p Size bytes that is padded with NULs.
  llvm::StringRef readPadded(uint64_t Size) {
    llvm::StringRef Field = asText(take(Size));
    return Field.take_front(Field.find('\0'));
  }

  Bytes rest() const { return Rest; }
  bool empty() const { return Rest.empty(); }
  bool failed() const { return Failed; }

private:
  uint64_t readLEB(auto Decode) {
    // LLVM shifts too far on a longer number than 64 bits need.
    size_t Limit = std::min<size_t>(Rest.size(), 10);
    unsigned Size = 0;
    const char *Problem = nullptr;
    uint64_t Value =
        Limit ? Decode(Rest.data(), &Size, Rest.data() + Limit, &Problem) : 0;
    skip(Problem || !Limit ? UINT64_MAX : Size);
    return Value;
  }

  Bytes Rest;
  bool Failed = false;
};

} // namespace zbrs

#endif // ZBRS_SUPPORT_BYTECURSOR_H
