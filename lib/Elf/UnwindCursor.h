//===- UnwindCursor.h - Reads the encoded pointers of unwind tables -------===//

#ifndef ZBRS_LIB_ELF_UNWINDCURSOR_H
#define ZBRS_LIB_ELF_UNWINDCURSOR_H

#include "zbrs/Elf/ElfFile.h"

#include "llvm/BinaryFormat/Dwarf.h"

namespace zbrs {

/// A cursor that knows its address, as PC-relative pointers require.
class UnwindCursor : public ByteCursor {
public:
  UnwindCursor(Bytes Data, LinkAddress Start)
      : ByteCursor(Data), End(Start + Data.size()) {}

  LinkAddress address() const { return LinkAddress(raw(End) - rest().size()); }

  UnwindCursor takeCursor(uint64_t Size) {
    LinkAddress Start = address();
    return {take(Size), Start};
  }

  uint64_t readNumber(uint8_t Encoding) {
    using namespace llvm::dwarf;
    switch (Encoding & 0x0f) {
    case DW_EH_PE_uleb128:
      return readULEB();
    case DW_EH_PE_sleb128:
      return readSLEB();
    case DW_EH_PE_udata2:
      return read<uint16_t>();
    case DW_EH_PE_sdata2:
      return read<int16_t>();
    case DW_EH_PE_udata4:
      return read<uint32_t>();
    case DW_EH_PE_sdata4:
      return read<int32_t>();
    default:
      return read<uint64_t>();
    }
  }

  LinkAddress readPointer(uint8_t Encoding) {
    using namespace llvm::dwarf;
    if (Encoding == DW_EH_PE_omit)
      return {};
    LinkAddress Place = address();
    uint64_t Value = readNumber(Encoding);
    bool IsRelative = Value && (Encoding & 0x70) == DW_EH_PE_pcrel;
    return IsRelative ? Place + Value : LinkAddress(Value);
  }

private:
  LinkAddress End;
};

} // namespace zbrs

#endif // ZBRS_LIB_ELF_UNWINDCURSOR_H
