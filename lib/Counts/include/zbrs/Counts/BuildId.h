//===- BuildId.h - The identity of a linked file --------------------------===//

#ifndef ZBRS_COUNTS_BUILDID_H
#define ZBRS_COUNTS_BUILDID_H

#include "zbrs/Support/ByteCursor.h"

#include <array>
#include <compare>
#include <string>

namespace zbrs {

/// A GNU build id as perf.data holds it: cut or zero-filled to 20 bytes. Old
/// recordings do not keep the length, so it plays no part in comparisons.
class BuildId {
public:
  static constexpr size_t MaxSize = 20;

  BuildId() = default;
  explicit BuildId(Bytes Id);
  /// Finds it among ELF notes; empty if it is not there.
  static BuildId fromNotes(Bytes Notes, size_t Alignment = 4);

  bool empty() const { return *this == BuildId(); }
  Bytes bytes() const { return {Padded.data(), Size}; }
  std::string toHex() const;

  /// How many bytes at the end of its id an optimised file has from its input.
  /// llvm-bolt flips their last bit, and zbrs-optimize replaces all the others.
  static size_t inheritedSize(size_t Size) { return Size / 4; }
  /// Whether one file is probably the other, optimised.
  bool isTwinOf(const BuildId &Other) const;

  bool operator==(const BuildId &Other) const { return Padded == Other.Padded; }
  auto operator<=>(const BuildId &Other) const {
    return Padded <=> Other.Padded;
  }

private:
  std::array<uint8_t, MaxSize> Padded{};
  uint8_t Size = 0;
};

} // namespace zbrs

#endif // ZBRS_COUNTS_BUILDID_H
