//===- SFrame.h - The unwind table of .sframe -----------------------------===//
//
// Profilers and the kernel take backtraces from this simpler form of .eh_frame.
// Versions 1 and 2 are read, as GNU binutils' "The SFrame Format" has them.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_ELF_SFRAME_H
#define ZBRS_ELF_SFRAME_H

#include "zbrs/Elf/FrameRows.h"

namespace zbrs {

struct SFrameHeader {
  /// A function's address counts from its own field, not from the section.
  static constexpr uint8_t HasPcRelativeStarts = 4;

  uint16_t Magic;
  uint8_t Version;
  uint8_t Flags;
  uint8_t Abi;
  int8_t FixedFpOffset;
  int8_t FixedRaOffset;
  uint8_t AuxiliarySize;
  uint32_t FunctionCount;
  uint32_t RowCount;
  uint32_t RowsSize;
  uint32_t FunctionsOffset;
  uint32_t RowsOffset;

  size_t sizeOfFunction() const { return Version == 1 ? 17 : 20; }
};

/// Its rules are the bytes that follow the row's address.
using SFrameRow = UnwindRow<StringRef>;

struct SFrameFunction {
  LinkAddress Start;
  uint64_t Size;
  /// The flags that do not tell the size of a row's address.
  uint8_t Flags;
  uint8_t RepeatSize; ///< For a PLT, whose slots share their rows.
  std::vector<SFrameRow> Rows;
};

struct SFrameTable {
  SFrameHeader Header;
  std::vector<SFrameFunction> Functions; ///< Sorted by start.

  /// Returns nothing if \p File has no such section, or one that is damaged or
  /// of another version.
  static std::optional<SFrameTable> read(const ElfFile &File);
};

inline std::vector<SFrameRow> readRows(const SFrameFunction &Function) {
  return Function.Rows;
}

} // namespace zbrs

#endif // ZBRS_ELF_SFRAME_H
